package org.gpulease.gpufile;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;

/** The ways in which shells set a variable. */
enum Shell {
    SH("export ", "="),
    CSH("setenv ", " "),
    FISH("set -gx ", " ");

    private final String verb;
    private final String separator;

    Shell(String verb, String separator) {
        this.verb = verb;
        this.separator = separator;
    }

    /** The line ends with a semicolon, since eval may join lines. The value must need no quotes. */
    String assignment(String name, String value) {
        return verb + name + separator + value + ";\n";
    }

    /** The shell that a program's name stands for. */
    static Optional<Shell> named(String program) {
        return switch (program.toLowerCase(Locale.ROOT)) {
            case "sh", "bash", "dash", "zsh", "zsh5", "ksh", "ksh93", "mksh", "busybox" -> Optional.of(SH);
            case "csh", "tcsh", "bsd-csh" -> Optional.of(CSH);
            case "fish" -> Optional.of(FISH);
            default -> Optional.empty();
        };
    }

    /** The nearest shell at or above the process. $SHELL would name the login shell, and not the script's. */
    static Shell above(String pid) {
        try {
            while (true) {
                Path process = Path.of("/proc", pid);
                String program = Files.readSymbolicLink(process.resolve("exe")).toString();
                Optional<Shell> shell =
                        named(program.substring(program.lastIndexOf('/') + 1).replace(" (deleted)", ""));
                if (shell.isPresent()) {
                    return shell.get();
                }
                try (InputStream in =
                        new FileInputStream(process.resolve("stat").toFile())) {
                    String stat = new String(in.readAllBytes(), ISO_8859_1);
                    pid = stat.substring(stat.lastIndexOf(')')).split(" ", -1)[2];
                }
            }
        } catch (IOException noShellOfThisUser) {
            return SH;
        }
    }
}
