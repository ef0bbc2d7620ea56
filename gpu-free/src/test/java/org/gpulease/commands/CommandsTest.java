package org.gpulease.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import org.gpulease.api.config.Arguments;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

class CommandsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "gpulease | stats | 'stats' is not a command; write one of run, status, nodes, usage,",
                "gpulease | nodes n1 | 'n1' is neither an option nor the value of one; see 'gpulease nodes --help'",
                "gpulease | status --jsno | Unknown option: '--jsno'; see 'gpulease status --help'",
                "gpu-free | 2 | '2' is neither an option nor the value of one; see 'gpu-free --help'"
            })
    void aStrayWordIsNamedWithWhatToDo(String program, String arguments, String message) {
        CommandLine command = Commands.models().stream()
                .filter(model -> model.getCommandName().equals(program))
                .findAny()
                .orElseThrow();
        var refusal = catchThrowableOfType(ParameterException.class, () -> command.parseArgs(arguments.split(" ")));
        assertThat(Arguments.explain(refusal)).startsWith(message);
    }
}
