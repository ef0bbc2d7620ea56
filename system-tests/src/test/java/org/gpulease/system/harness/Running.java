package org.gpulease.system.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A started process. Its output goes to files, so that what it leaves in the background can outlive it. */
public final class Running implements AutoCloseable {
    private final Process process;
    private final List<String> command;
    private final InputStream outFile;
    private final InputStream errFile;
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();

    Running(ProcessBuilder builder) {
        try {
            Path dir = Path.of(System.getProperty("gpulease.root"), "system-tests/target/output");
            Files.createDirectories(dir);
            Path outPath = Files.createTempFile(dir, "out", "");
            Path errPath = Files.createTempFile(dir, "err", "");
            outFile = Files.newInputStream(outPath);
            errFile = Files.newInputStream(errPath);
            command = builder.command();
            process = builder.redirectOutput(outPath.toFile())
                    .redirectError(errPath.toFile())
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public String out() {
        return soFar(outFile, out);
    }

    public String err() {
        return soFar(errFile, err);
    }

    private static String soFar(InputStream file, ByteArrayOutputStream seen) {
        try {
            file.transferTo(seen);
            return seen.toString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits for this many lines of stdout, and gives them. */
    public List<String> awaitLines(int count) {
        Eventually.holds(() -> assertThat(out().chars().filter(c -> c == '\n'))
                .as("lines from %s, whose stderr is: %s", command, err())
                .hasSizeGreaterThanOrEqualTo(count));
        return out().lines().limit(count).toList();
    }

    public Running awaitErr(String text) {
        Eventually.holds(() -> assertThat(err()).contains(text));
        return this;
    }

    /** Sends a line to its stdin. */
    public Running type(String line) {
        try {
            process.getOutputStream().write((line + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void signal(String name) {
        Launch.of("sh", "-c", "kill -" + name + " " + pid()).succeed();
    }

    /** Closes its stdin and waits for its end. */
    public Result finish() {
        return finish(Duration.ofSeconds(90));
    }

    public Result finish(Duration allowed) {
        try {
            process.getOutputStream().close();
            if (!process.waitFor(allowed.toMillis(), TimeUnit.MILLISECONDS)) {
                close();
                throw new AssertionError(command + " did not end; it wrote:\n" + out() + err());
            }
            return new Result(process.exitValue(), out(), err());
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Waits for its success, and gives its stdout less outer white space. */
    public String succeed() {
        Result result = finish();
        assertThat(result.status()).as("%s: %s", command, result).isZero();
        return result.out().strip();
    }

    /** kill -9, of this process alone. */
    public void kill() {
        try {
            // Not onExit(), which for a process that has long ended waits for whoever has its pid now.
            process.destroyForcibly().waitFor();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Kills the process and its descendants. */
    @Override
    public void close() {
        List<ProcessHandle> descendants =
                process.isAlive() ? process.descendants().toList() : List.of();
        kill();
        descendants.forEach(ProcessHandle::destroyForcibly);
    }
}
