package org.gpulease.api.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

class ConfigFileTest {
    @TempDir
    Path dir;

    static final class Program {
        @Mixin
        ConfigFile file = new ConfigFile();

        @Mixin
        Settings settings = new Settings();
    }

    Settings read(String text, String... flags) throws IOException {
        var program = new Program();
        Path file = Files.writeString(dir.resolve("conf"), text);
        program.file.parse(
                new CommandLine(program),
                Stream.concat(Stream.of("--config", file.toString()), Stream.of(flags))
                        .toArray(String[]::new));
        return program.settings;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "compute-mode=leave\ncores-per-gpu=4",
                "\uFEFF# site\r\n\r\nCompute-Mode\t=\tLEAVE  \r\n  cores-per-gpu = 4 # per card\r\n",
                "compute-mode = \"leave\"\rcores-per-gpu\u00A0= '4'\r"
            })
    void filesAsAdminsSaveThemAllReadTheSame(String text) throws IOException {
        Settings settings = read(text);
        assertThat(settings.modeFor(1)).isEmpty();
        assertThat(settings.coresPerGpu).isEqualTo(4);
    }

    @ParameterizedTest
    @CsvSource({"missing, 'missing: No such file or directory)'", "., (Is a directory)"})
    void aFileThatCannotBeReadIsExplainedInTheSystemsWords(String name, String cause) {
        var program = new Program();

        assertThatThrownBy(() -> program.file.parse(new CommandLine(program), "--config", dir + "/" + name))
                .hasMessageContaining(cause)
                .hasMessageNotContaining("Exception");
    }

    @Test
    void flagsWin() throws IOException {
        Settings settings =
                read("cores-per-gpu = 4\nsame-indices = false\nnode-name = a${b}%s", "--cores-per-gpu", "2");
        assertThat(settings.coresPerGpu).isEqualTo(2);
        assertThat(settings.sameIndices).isFalse();
        assertThat(settings.nodeName).contains("a${b}%s");
    }

    @Test
    void impliedGpusTakeTheLargestCount() throws IOException {
        ImpliedGpus implied = read("implied-gpus = queue:gpu=1, Property: v100 = 2,").impliedGpus;
        assertThat(implied.perHost("gpu", List.of("ib", "v100"))).isEqualTo(2);
        assertThat(implied.perHost("batch", List.of("ib"))).isZero();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "core-per-gpu = 2 | did you mean 'cores-per-gpu'",
                "compute-mode = shared | EXCLUSIVE_PROCESS, DEFAULT, LEAVE",
                "peer-port = 70000 | 1 to 65535",
                "http = localhost:15013/ | '15013/' is not a port",
                "job-summary = yes | write true or false",
                "cores-per-gpu | write key = value",
                "node-name = | has no value",
                "run-dir = /b | second time",
                "implied-gpus = gpu=1 | queue:NAME=COUNT"
            })
    void aWrongLineIsNamedWithWhatIsAllowed(String line, String remedy) {
        assertThatThrownBy(() -> read("run-dir = /a\n" + line))
                .isInstanceOf(Failure.class)
                .hasMessageContainingAll("conf, line 2", remedy);
    }

    @Test
    void anEndlessFileIsRefused() {
        assertThatThrownBy(() -> ConfigFile.read(Path.of("/dev/zero")))
                .isInstanceOf(Failure.class)
                .hasMessageContaining("over the limit of 256 KiB");
    }

    @Test
    void aCommentRunsPastUnicodeLineSeparators() throws IOException {
        assertThat(read("cores-per-gpu = 4 # pasted\u2028text\u0085here").coresPerGpu)
                .isEqualTo(4);
    }
}
