package org.gpulease.gpufile.mpi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.commons.exec.CommandLine;
import org.apache.commons.exec.DefaultExecutor;
import org.apache.commons.exec.ExecuteWatchdog;
import org.apache.commons.exec.PumpStreamHandler;

/** Runs other programs. None gets our stdin, which belongs to the first rank. */
final class ChildProcess {
    private static final Duration PROBE_LIMIT = Duration.ofSeconds(30);

    record Exited(int status, String output) {}

    private ChildProcess() {}

    /** Runs a program for as long as it takes, and lets it speak on our stderr. */
    static Exited run(List<String> command) throws IOException {
        var output = new ByteArrayOutputStream();
        int status =
                execute(command, new PumpStreamHandler(output, System.err), ExecuteWatchdog.INFINITE_TIMEOUT_DURATION);
        return new Exited(status, output.toString(UTF_8));
    }

    /** All that a program says in a short time. */
    static String probe(List<String> command) throws IOException {
        var output = new ByteArrayOutputStream();
        execute(command, new PumpStreamHandler(output), PROBE_LIMIT);
        return output.toString(UTF_8);
    }

    private static int execute(List<String> command, PumpStreamHandler streams, Duration limit) throws IOException {
        var line = new CommandLine(command.get(0));
        command.stream().skip(1).forEach(argument -> line.addArgument(argument, false));
        DefaultExecutor executor =
                DefaultExecutor.builder().setExecuteStreamHandler(streams).get();
        executor.setExitValues(null);
        executor.setWatchdog(ExecuteWatchdog.builder().setTimeout(limit).get());
        return executor.execute(line);
    }
}
