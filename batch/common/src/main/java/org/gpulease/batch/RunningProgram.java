package org.gpulease.batch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.api.Failure;

/**
 * A daemon that runs on this host.
 *
 * @param directory its working directory
 */
public record RunningProgram(long pid, Path executable, Path directory, List<String> arguments) {
    private static final Path PROC = Path.of("/proc");

    public RunningProgram {
        arguments = List.copyOf(arguments);
    }

    /**
     * The oldest process of that name, which is the daemon and not a fork of it. Any user can start a process of any name,
     * so only root's and our own count. Processes in containers are passed over, as are those whose /proc we cannot read.
     */
    public static Optional<RunningProgram> find(String name) {
        return all(name).findFirst();
    }

    /** All that {@link #find} chooses from, the oldest first. */
    public static Stream<RunningProgram> all(String name) {
        return named(name).filter(RunningProgram::isTrusted).flatMap(RunningProgram::read);
    }

    /** A variable that the process was started with. */
    public static Optional<String> variableOf(long pid, String name) {
        try {
            return Stream.of(new String(Files.readAllBytes(PROC.resolve(pid + "/environ")), UTF_8).split("\0", -1))
                    .filter(entry -> entry.startsWith(name + "="))
                    .map(entry -> entry.substring(name.length() + 1))
                    .findFirst();
        } catch (IOException goneOrNotOurs) {
            return Optional.empty();
        }
    }

    /** That process, if it is root's or ours. */
    public static Optional<RunningProgram> withPid(long pid) {
        return Stream.of(PROC.resolve(Long.toString(pid)))
                .filter(RunningProgram::isTrusted)
                .flatMap(RunningProgram::read)
                .findFirst();
    }

    /** Where its commands would be: the bin beside its own directory. */
    public Path bin() {
        return executable.resolveSibling("../bin").normalize();
    }

    /** Whether its file has this name, or had before an upgrade. A process can call itself anything. */
    public boolean runs(String name) {
        return executable.endsWith(name) || executable.endsWith(name + " (deleted)");
    }

    /** Sends it SIGHUP, which Java cannot do itself. The remedy is for the {@link Failure} if that fails. */
    public void hangUp(String remedy) {
        new Programs(Optional.empty())
                .run("/bin/sh", "-c", "kill -HUP " + pid)
                .outOrFail("cannot signal " + executable.getFileName(), remedy);
    }

    /** Like {@link #find}, whoever owns it: good for learning that it runs, but not for finding programs to run. */
    public static Optional<RunningProgram> findOfAnyUser(String name) {
        return named(name).flatMap(RunningProgram::read).findFirst();
    }

    /** A process of any user that has this among its arguments. */
    public static Optional<ProcessHandle> withArgument(String name, String argument) {
        return named(name)
                .flatMap(RunningProgram::read)
                .filter(program -> program.arguments().contains(argument))
                .findFirst()
                .flatMap(program -> ProcessHandle.of(program.pid()));
    }

    private static Stream<Path> named(String name) {
        return ProcessHandle.allProcesses()
                .filter(process -> isNamed(process, name))
                .sorted(Comparator.comparing(
                        process -> process.info().startInstant().orElse(Instant.MAX)))
                .map(RunningProgram::dir);
    }

    private static Path dir(ProcessHandle process) {
        return PROC.resolve(Long.toString(process.pid()));
    }

    public static boolean isNamed(ProcessHandle process, String name) {
        Path dir = dir(process);
        try {
            return Files.readString(dir.resolve("comm"), ISO_8859_1).equals(name + "\n")
                    && Files.isSameFile(dir.resolve("ns/pid"), PROC.resolve("self/ns/pid"))
                    && Files.isSameFile(dir.resolve("ns/net"), PROC.resolve("self/ns/net"));
        } catch (IOException goneOrNotOurs) {
            return false;
        }
    }

    /** By the real user id: the owner of a process's directory is root for any process that forbids core dumps. */
    private static boolean isTrusted(Path dir) {
        return realUser(dir)
                .filter(uid -> uid.equals("0") || realUser(PROC.resolve("self")).equals(Optional.of(uid)))
                .isPresent();
    }

    private static Optional<String> realUser(Path dir) {
        try {
            // A process chooses its name, which comes first and may hold any line end but \n.
            return Matches.first(
                    Pattern.compile("(?md)^Uid:\\s+([0-9]+)"), Files.readString(dir.resolve("status"), ISO_8859_1));
        } catch (IOException gone) {
            return Optional.empty();
        }
    }

    private static Stream<RunningProgram> read(Path dir) {
        try {
            return Stream.of(new RunningProgram(
                    Long.parseLong(String.valueOf(dir.getFileName())),
                    Files.readSymbolicLink(dir.resolve("exe")),
                    Files.readSymbolicLink(dir.resolve("cwd")),
                    List.of(new String(Files.readAllBytes(dir.resolve("cmdline")), UTF_8).split("\0", -1))));
        } catch (IOException gone) {
            return Stream.empty();
        }
    }

    /** The value of an option such as {@code -d}, joined to it or not. */
    public Optional<String> option(String flag) {
        return IntStream.range(1, arguments.size() - 1)
                .filter(at -> arguments.get(at).startsWith(flag))
                .mapToObj(at -> arguments.get(at).equals(flag)
                        ? arguments.get(at + 1)
                        : arguments.get(at).substring(flag.length()))
                .reduce((earlier, later) -> later);
    }
}
