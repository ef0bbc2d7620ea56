package org.gpulease.server.jobs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.gpulease.api.EarlierJob;
import org.gpulease.api.KeptFiles;
import org.gpulease.api.Text;
import org.gpulease.batch.Disk;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.server.store.RunDir;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The jobs that {@code gpuleased setup} found running. Our prologue never ran for them, and our epilogue may not. */
public final class EarlierJobs {
    private static final Logger LOG = LoggerFactory.getLogger(EarlierJobs.class);

    private final Path runDir;
    private final Map<String, EarlierJob> jobs = new ConcurrentHashMap<>();

    public EarlierJobs(RunDir runDir) throws IOException {
        this.runDir = runDir.path();
        for (Path file : Disk.list(runDir.jobs())) {
            if (file.toString().endsWith(EarlierJob.SUFFIX)) {
                EarlierJob.parse(Files.readString(file, ISO_8859_1))
                        .ifPresentOrElse(job -> jobs.put(job.id(), job), () -> LOG.warn("cannot read {}", file));
            }
        }
    }

    /** The stored leases, and one for each of these jobs that has GPUs. It leaves their compute modes as they are. */
    public List<Lease> addLeasesTo(List<Lease> stored) {
        Set<String> known = stored.stream().map(Lease::id).collect(toSet());
        Stream<Lease> kept = jobs.values().stream()
                .filter(job -> !job.gpus().isEmpty())
                .map(job -> Lease.ofJob(
                        new Owner.Job(job.id()),
                        job.user(),
                        job.gpus().stream().map(Gpu::unopened).toList(),
                        Optional.empty(),
                        Instant.now()));
        return Stream.concat(stored.stream(), kept.filter(lease -> !known.contains(lease.id())))
                .toList();
    }

    boolean isEmpty() {
        return jobs.isEmpty();
    }

    Optional<Path> jobFile(String jobId) {
        return Optional.ofNullable(jobs.get(jobId)).map(EarlierJob::jobFile);
    }

    /** Deletes the files of those without GPUs that have ended. The others' go with their leases. */
    void sweep(Predicate<EarlierJob> hasEnded) {
        for (EarlierJob job : List.copyOf(jobs.values())) {
            if (job.gpus().isEmpty() && hasEnded.test(job)) {
                jobs.remove(job.id());
                Path file = EarlierJob.file(runDir, job.id());
                try {
                    KeptFiles.delete(file);
                } catch (IOException e) {
                    LOG.warn("cannot delete {} ({})", file, Text.cause(e));
                }
            }
        }
    }
}
