package org.gpulease.manuals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.gpulease.commands.Commands;
import org.gpulease.gpufile.GpuFileCommand;
import org.gpulease.gpufile.mpi.MpirunCommand;
import picocli.AutoComplete;
import picocli.CommandLine;

/** Writes all that is generated into a tree's share directory. The arguments are that directory and the version. */
public final class Manuals {
    private Manuals() {}

    public static void main(String[] arguments) throws IOException {
        Path share = Path.of(arguments[0]);
        var manPages = new ManPages(arguments[1], LocalDate.now(ZoneOffset.UTC));
        for (CommandLine program : programs()) {
            String name = program.getCommandName();
            int section = program.getCommandSpec().optionsMap().containsKey("--config") ? 8 : 1;
            writeManPage(share, name, section, manPages.ofProgram(program, section));
            write(
                    share.resolve("bash-completion/completions/" + name),
                    AutoComplete.bash(name, program).replaceFirst("#!.*\n", ""));
            write(share.resolve("zsh/site-functions/_" + name), ZshCompletion.of(program));
        }
        writeManPage(share, "gpulease.conf", 5, manPages.ofConfigFile());
        write(share.resolve("gpulease.conf"), SettingsTexts.configFile());
    }

    static List<CommandLine> programs() {
        List<CommandLine> programs = new ArrayList<>(Commands.models());
        Stream.of(
                        GpuFileCommand.class,
                        MpirunCommand.class,
                        org.gpulease.admin.Gpuleased.class,
                        org.gpulease.gate.Main.class)
                .map(CommandLine::new)
                .forEach(programs::add);
        return programs;
    }

    private static void writeManPage(Path share, String name, int section, String page) throws IOException {
        write(share.resolve("man/man%d/%s.%d".formatted(section, name, section)), page);
    }

    private static void write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, text);
    }
}
