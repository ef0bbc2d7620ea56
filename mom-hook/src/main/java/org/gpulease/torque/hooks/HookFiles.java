package org.gpulease.torque.hooks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.gpulease.api.Job;
import org.gpulease.api.JobVariables;
import org.gpulease.api.Text;
import org.gpulease.api.config.ImpliedGpus;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Hooks;
import org.gpulease.torque.request.Submission;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Files in the run dir that tell the hook scripts what they cannot ask a daemon. No job fails for want of one. */
final class HookFiles {
    private static final Logger LOG = LoggerFactory.getLogger(HookFiles.class);
    private static final int SCRIPT_BYTES_READ = 1 << 20;

    private final Settings settings;
    private final AtomicBoolean impliedWritten = new AtomicBoolean();

    HookFiles(Settings settings) {
        this.settings = settings;
    }

    /** {@code implied-gpus} lists the queues and properties whose jobs the prologue must not run without a daemon. */
    void writeImpliedOnce() {
        if (!impliedWritten.getAndSet(true)) {
            ImpliedGpus implied = settings.impliedGpus;
            Hooks.writeFile(
                    settings.runDir.resolve("implied-gpus"),
                    Stream.concat(
                                    implied.byQueue().keySet().stream().map(queue -> "QUEUE=" + queue),
                                    implied.byProperty().keySet().stream().map(property -> "PROPERTY=" + property))
                            .toList());
        }
    }

    /** {@code jobs/JOBID.starter}, which the daemon deletes with the job's other files. */
    void writeForStarter(PrologueCall call, Job job, boolean hasGpus) {
        List<String> lines = new ArrayList<>();
        Submission current = Submission.current(call.resources());
        if (hasGpus && current.isRewritten()) {
            ownFileLimit(current).ifPresent(bytes -> lines.add("GPULEASE_FILE_BYTES=" + bytes));
        }
        // The agent must exist on every host, which is certain only for a job that uses gpulease on all of them.
        if (job.hosts().size() > 1 && (hasGpus || callsGpuFree(call))) {
            lines.addAll(Hooks.rankAgent());
        }
        Hooks.writeFile(JobVariables.starterFile(settings.runDir, job.id()), lines);
    }

    private static OptionalLong ownFileLimit(Submission current) {
        // Without nodes=, which may no longer fit the stored one in a job whose GPUs Torque chose.
        return new Submission(Optional.empty(), current.gres(), current.file())
                .original()
                .fileBytes();
    }

    private static boolean callsGpuFree(PrologueCall call) {
        if (call.script().filter(Files::isRegularFile).isEmpty()) {
            return false;
        }
        try (InputStream script = Files.newInputStream(call.script().orElseThrow(), LinkOption.NOFOLLOW_LINKS)) {
            return new String(script.readNBytes(SCRIPT_BYTES_READ), ISO_8859_1).contains("gpu-free");
        } catch (IOException e) {
            LOG.warn("cannot read the script of job {} ({})", call.jobId(), Text.cause(e));
            return false;
        }
    }
}
