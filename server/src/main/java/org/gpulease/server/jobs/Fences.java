package org.gpulease.server.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.gpulease.api.FileWork;
import org.gpulease.api.Json;
import org.gpulease.api.KeptFiles;
import org.gpulease.api.Text;
import org.gpulease.batch.Disk;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.fence.DeviceFence;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.server.store.AtomicFile;
import org.gpulease.server.store.RunDir;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps each job's processes from opening other GPUs' device files, where the site has turned that on. For one thread. */
final class Fences {
    private static final Logger LOG = LoggerFactory.getLogger(Fences.class);

    /** For a task whose job has no record here, and so no GPU. */
    private static final String NO_JOB = "_";

    /** A fence, in the form in which it is stored, so that a later daemon can change and remove it. */
    public record StoredFence(int version, String job, String cgroup) {
        public StoredFence {
            requireNonNull(job);
            requireNonNull(cgroup);
        }

        DeviceFence fence() {
            return new DeviceFence(Path.of(cgroup));
        }
    }

    private final Path dir;
    private final Map<Path, StoredFence> fences = new ConcurrentHashMap<>();

    Fences(RunDir runDir) throws IOException {
        dir = runDir.fences();
        for (Path file : Disk.list(dir)) {
            try {
                fences.put(file, Json.read(StoredFence.class, Files.readString(file)));
            } catch (IOException e) {
                LOG.warn("cannot read {} ({}); remove that fence's cgroup by hand", file, Text.cause(e));
            }
        }
    }

    void enclose(ProcessId process, Optional<String> jobId, List<Gpu> gpus) {
        FileWork.attempt("fence this job's GPUs, so it runs without; tell the admin", () -> {
            Optional<DeviceFence> fence = DeviceFence.beneath(process.pid(), jobId.orElse(NO_JOB));
            if (fence.isPresent() && new ProcSnapshot().find(process).isPresent()) {
                var stored = new StoredFence(
                        1, jobId.orElse(NO_JOB), fence.get().cgroup().toString());
                Path file = dir.resolve(
                        UUID.nameUUIDFromBytes(stored.cgroup().getBytes(UTF_8)).toString());
                AtomicFile.write(file, Json.write(stored) + "\n");
                fences.put(file, stored);
                fence.get().allowOnly(minors(gpus));
                fence.get().enclose(process.pid());
            }
        });
    }

    /** For a job that has gained or lost its GPUs. */
    void update(String jobId, List<Gpu> gpus) {
        removeEmpty();
        for (StoredFence stored : fences.values()) {
            try {
                if (stored.job().equals(jobId)) {
                    stored.fence().allowOnly(minors(gpus));
                }
            } catch (IOException e) {
                LOG.warn("cannot change the fence {} ({})", stored.cgroup(), Text.cause(e));
            }
        }
    }

    boolean isEmpty() {
        return fences.isEmpty();
    }

    /** Is called often, since a scheduler cannot remove a cgroup of its own that has one of ours beneath it. */
    void removeEmpty() {
        fences.forEach((file, stored) -> {
            try {
                if (stored.fence().removeIfEmpty()) {
                    KeptFiles.delete(file);
                    fences.remove(file);
                }
            } catch (IOException e) {
                // The next sweep tries again.
            }
        });
    }

    private static Set<Integer> minors(List<Gpu> gpus) {
        return gpus.stream().map(Gpu::minor).collect(toSet());
    }
}
