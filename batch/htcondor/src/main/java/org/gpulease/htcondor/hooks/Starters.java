package org.gpulease.htcondor.hooks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.gpulease.api.Caller;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.PublicFile;
import org.gpulease.api.Text;
import org.gpulease.batch.RunningProgram;
import org.gpulease.batch.setup.Disk;

/**
 * Remembers which GPUs HTCondor assigned to each condor_starter's job. A job is the starter's child just as its hooks
 * are, so it could call them itself. But they run before it does, so the first word on a starter is the true one. Each
 * starter has a file in the run dir, which outlasts a restart of the daemon.
 */
final class Starters {
    private static final String PROGRAM = "condor_starter";

    private final Path dir;

    Starters(Path runDir) {
        dir = runDir.resolve("htcondor-starters");
    }

    /** The caller's parent, if that is a starter. Any user can start one, but not with root's real user id. */
    static Optional<RunningProgram> parentOf(Caller caller) {
        return caller.lineage().stream()
                .skip(1)
                .findFirst()
                .flatMap(parent -> RunningProgram.withPid(parent.pid()))
                .filter(parent -> parent.runs(PROGRAM));
    }

    static Stream<RunningProgram> all() {
        return RunningProgram.all(PROGRAM).filter(starter -> starter.runs(PROGRAM));
    }

    /** Notes the GPUs of a starter that is new here, and gives whether they are the ones that it first had. */
    synchronized boolean agrees(RunningProgram starter, List<String> gpuIds) {
        Path file = dir.resolve(fileName(starter.pid()));
        String text = "GPULEASE_FORMAT=1\nGPUS=" + String.join(",", new TreeSet<>(gpuIds)) + "\n";
        try {
            if (!Files.exists(file)) {
                Files.createDirectories(dir);
                forgetEnded();
                PublicFile.write(file, text, Instant.now());
            }
            return Files.readString(file).equals(text);
        } catch (IOException e) {
            throw new Failure(ExitCode.NONE_FREE, "cannot use " + file + " (" + Text.cause(e) + "); check the run dir");
        }
    }

    private void forgetEnded() throws IOException {
        for (Path file : Disk.list(dir)) {
            String name = String.valueOf(file.getFileName());
            if (!name.matches("[0-9]{1,9}@.*") || !name.equals(fileName(Long.parseLong(name.split("@", 2)[0])))) {
                Files.delete(file);
            }
        }
    }

    /** The pid and the start time in /proc/PID/stat, since pids are reused. */
    private static String fileName(long pid) {
        try {
            String stat = Files.readString(Path.of("/proc/" + pid + "/stat"), ISO_8859_1);
            return pid + "@" + stat.substring(stat.lastIndexOf(')')).split(" ", -1)[20];
        } catch (IOException ended) {
            return pid + "@ended";
        }
    }
}
