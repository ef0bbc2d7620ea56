package org.gpulease.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.exec.CommandLine;
import org.apache.commons.exec.DefaultExecutor;
import org.apache.commons.exec.ExecuteWatchdog;
import org.apache.commons.exec.PumpStreamHandler;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;

/** Runs other programs, such as a batch system's clients, with no shell and with a deadline. Every call blocks. */
public final class Programs {
    public static final Duration USUAL_DEADLINE = Duration.ofSeconds(10);

    /** How a command ended. One that could not be started, or ran out of time, has status -1 and says why in err. */
    public record Result(int status, String out, String err) {
        public boolean succeeded() {
            return status == 0;
        }

        /** Its output, or else a {@link Failure} that has its complaint between this cause and remedy. */
        public String outOrFail(String cause, String remedy) {
            if (!succeeded()) {
                throw failure(cause, remedy);
            }
            return out;
        }

        public Failure failure(String cause, String remedy) {
            // The first semicolon of a message ends its cause.
            return new Failure(cause + " (" + complaint().replace(';', ',') + "); " + remedy);
        }

        /** Why it failed, on one line. */
        public String complaint() {
            return err.isBlank()
                    ? "exit status " + status
                    : Text.printable(err.strip().replaceAll("\\s+", " "));
        }
    }

    private final Optional<Path> bin;
    private final Duration deadline;
    private final Map<String, String> variables;

    public Programs(Optional<Path> bin) {
        this(bin, USUAL_DEADLINE);
    }

    /** @param bin where the programs are, or in its ../sbin; PATH serves for those that are in neither */
    public Programs(Optional<Path> bin, Duration deadline) {
        this(bin, deadline, System.getenv());
    }

    private Programs(Optional<Path> bin, Duration deadline, Map<String, String> variables) {
        this.bin = bin;
        this.deadline = deadline;
        this.variables = variables;
    }

    /** The same programs, run with this variable and none of ours but PATH. */
    public Programs withOnly(String name, String value) {
        return new Programs(bin, deadline, Map.of("PATH", path(), name, value));
    }

    private static String path() {
        return System.getenv().getOrDefault("PATH", "/bin:/usr/bin");
    }

    /** Whether the program is installed where {@link #run} looks. */
    public boolean has(String program) {
        Path located = locate(program);
        return Stream.of(path().split(":", -1))
                .anyMatch(dir -> Files.isExecutable(Path.of(dir).resolve(located)));
    }

    public Result run(String program, String... arguments) {
        return run(program, List.of(arguments));
    }

    /** Times in the arguments and the output are UTC, which has no hour that comes twice. */
    public Result run(String program, List<String> arguments) {
        var command = new CommandLine(locate(program).toString());
        arguments.forEach(argument -> command.addArgument(argument, false));
        Map<String, String> environment = new HashMap<>(variables);
        environment.put("TZ", "UTC0");
        var out = new ByteArrayOutputStream();
        var err = new ByteArrayOutputStream();
        var streams = new PumpStreamHandler(out, err);
        streams.setStopTimeout(Duration.ofSeconds(2));
        ExecuteWatchdog watchdog =
                ExecuteWatchdog.builder().setTimeout(deadline).get();
        DefaultExecutor executor =
                DefaultExecutor.builder().setExecuteStreamHandler(streams).get();
        executor.setExitValues(null);
        executor.setWatchdog(watchdog);
        Result result;
        try {
            int status = executor.execute(command, environment);
            result = new Result(status, out.toString(UTF_8), err.toString(UTF_8));
        } catch (IOException e) {
            result = new Result(
                    -1, "", "cannot run " + program + " (" + e.getMessage() + "); check where it is installed");
        }
        return watchdog.killedProcess()
                ? new Result(-1, "", program + " did not end within " + deadline.toSeconds() + " s")
                : result;
    }

    private Path locate(String program) {
        return bin.stream()
                .map(Path::toAbsolutePath)
                .flatMap(dir ->
                        Stream.of(dir.resolve(program), dir.resolve("../sbin").resolve(program)))
                .filter(Files::isExecutable)
                .findFirst()
                .orElse(Path.of(program));
    }
}
