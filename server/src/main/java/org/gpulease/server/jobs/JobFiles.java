package org.gpulease.server.jobs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.gpulease.api.Failure;
import org.gpulease.api.FileWork;
import org.gpulease.api.JobVariables;
import org.gpulease.api.Json;
import org.gpulease.api.KeptFiles;
import org.gpulease.api.Numbering;
import org.gpulease.api.Text;
import org.gpulease.batch.Disk;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.lease.job.JobRun;
import org.gpulease.server.store.AtomicFile;
import org.gpulease.server.store.RunDir;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The jobs on this host, each with its record and the variables for its starter. Any thread may look; one writes. */
final class JobFiles {
    private static final Logger LOG = LoggerFactory.getLogger(JobFiles.class);
    private static final String RECORD = ".json";

    private final RunDir runDir;
    private final Map<String, JobRecord> records = new ConcurrentHashMap<>();

    JobFiles(RunDir runDir) {
        this.runDir = runDir;
    }

    void load() throws IOException {
        for (Path file : Disk.list(runDir.jobs())) {
            if (file.toString().endsWith(RECORD)) {
                try {
                    remember(Json.read(JobRecord.class, Files.readString(file)));
                } catch (IOException e) {
                    LOG.warn("cannot read {} ({}); the job keeps its GPUs", file, Text.cause(e));
                }
            }
        }
    }

    Optional<JobRecord> find(String jobId) {
        return Optional.ofNullable(records.get(jobId));
    }

    List<JobRecord> all() {
        return List.copyOf(records.values());
    }

    /** Keeps the record in memory only. */
    void remember(JobRecord record) {
        records.put(record.run().id(), record);
    }

    void save(JobRecord record) {
        FileWork.attempt(
                "store job " + record.run().id(),
                () -> AtomicFile.write(runDir.jobs().resolve(record.run().id() + RECORD), Json.write(record) + "\n"));
        remember(record);
    }

    /** For a change that a full disk must not stop. */
    void saveIfPossible(JobRecord record) {
        remember(record);
        try {
            save(record);
        } catch (Failure e) {
            LOG.warn("{}", e.getMessage());
        }
    }

    void saveVariables(JobRun run, List<Gpu> share, Numbering numbering) {
        FileWork.attempt(
                "store the variables of job " + run.id(),
                () -> AtomicFile.write(
                        JobVariables.file(runDir.path(), run.id()), JobVariables.text(share, numbering)));
    }

    boolean hasVariables(String jobId) {
        return Files.exists(JobVariables.file(runDir.path(), jobId));
    }

    void deleteVariables(String jobId) {
        FileWork.attempt(
                "delete the variables of job " + jobId,
                () -> KeptFiles.delete(JobVariables.file(runDir.path(), jobId)));
    }

    /** Deletes JOBID.anything, so also what the hooks left for the starter. */
    void delete(String jobId) {
        records.remove(jobId);
        FileWork.attempt("delete the files of job " + jobId, () -> {
            for (Path file : runDir.jobFiles()) {
                String name = file.getFileName().toString();
                if (name.startsWith(jobId) && name.lastIndexOf('.') == jobId.length()) {
                    KeptFiles.delete(file);
                }
            }
        });
    }
}
