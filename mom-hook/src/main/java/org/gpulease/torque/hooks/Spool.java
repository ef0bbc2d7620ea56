package org.gpulease.torque.hooks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.Job;
import org.gpulease.api.PublicFile;
import org.gpulease.api.Text;
import org.gpulease.api.config.Settings;
import org.gpulease.gpufile.GpuFile;
import org.gpulease.lease.job.JobRun.HostSlots;
import org.gpulease.torque.site.TorqueHost;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * pbs_mom's files about its jobs.
 *
 * <p>A $PBS_GPUFILE may be Torque's, ours, or left from an earlier run, and its date tells which. pbs_mom writes its own
 * just after the node file. We date ours exactly an hour before the node file. Any other date is an earlier run's.
 */
record Spool(Optional<Path> home) {
    private static final Logger LOG = LoggerFactory.getLogger(Spool.class);
    private static final Duration OUR_BACKDATING = Duration.ofHours(1);
    private static final Duration SAME_START = Duration.ofSeconds(10);
    private static final int LONGEST_PREFIX = 61;
    private static final String GPU_SUFFIX = "gpu";

    /** Whether pbs_mom has a job's file. */
    enum Presence {
        PRESENT,
        ABSENT,
        /** Its files are not where we look. */
        UNKNOWN
    }

    private enum Author {
        NOBODY,
        TORQUE,
        WE,
        AN_EARLIER_RUN
    }

    Spool(Settings settings) {
        this(settings.torqueHome);
    }

    /** The job of this call, or a {@link Failure} if its node file cannot be read or trusted. */
    Job job(PrologueCall call) {
        Path nodeFile = nodeFile(call)
                .orElseThrow(
                        () -> Failure.noneFree("the prologue got no PBS_NODEFILE; ask the admin to set torque-home"));
        String id = call.jobId();
        Path jobFile = call.script()
                .map(script -> here(withExtension(script, ".JB").normalize()))
                .orElseGet(() -> jobFileOf(
                        id, nodeFile.resolveSibling("../mom_priv/jobs").normalize()));
        try {
            if (mentions(jobFile, "BEOWULF_JOB_MAP=")) {
                throw new Failure("BEOWULF_JOB_MAP replaces the job's list of hosts; submit without that variable");
            }
            List<HostSlots> hosts = NodeFile.read(nodeFile);
            return new Job(
                    Torque.NAME,
                    id,
                    call.name(),
                    call.user(),
                    hosts,
                    hosts.get(0).name(),
                    Path.of(nodeFile + GPU_SUFFIX),
                    jobFile);
        } catch (IOException e) {
            throw Failure.noneFree("cannot read the job's list of hosts (" + Text.cause(e)
                    + "); ask the admin to check pbs_mom's spool directory");
        }
    }

    /** For a pbs_mom that does not name the script. pbs_server has it save the array task 16[1].head as 16-1.head. */
    private Path jobFileOf(String id, Path jobsDir) {
        Path asTask = saved(id.replace('[', '-').replace("]", ""), jobsDir);
        return exists(asTask) ? asTask : saved(id, jobsDir);
    }

    private Path saved(String name, Path jobsDir) {
        return here(jobsDir.resolve(name.substring(0, Math.min(name.length(), LONGEST_PREFIX)) + ".JB"));
    }

    private static boolean exists(Path jobFile) {
        return versions(jobFile).stream().anyMatch(Files::exists);
    }

    private static boolean mentions(Path jobFile, String text) throws IOException {
        for (Path version : versions(jobFile)) {
            try {
                return Files.readString(version, ISO_8859_1).contains(text);
            } catch (NoSuchFileException e) {
                LOG.debug("no {}", version);
            }
        }
        return false;
    }

    private Optional<Path> nodeFile(PrologueCall call) {
        return call.nodeFile().or(() -> home.map(dir -> dir.resolve("aux").resolve(call.jobId())));
    }

    private Path here(Path jobFile) {
        return home.map(dir -> dir.resolve("mom_priv/jobs").resolve(jobFile.getFileName()))
                .orElse(jobFile);
    }

    private static Path withExtension(Path file, String extension) {
        String path = file.toString();
        return Path.of(path.substring(0, path.length() - extension.length()) + extension);
    }

    /** To save a job, pbs_mom writes a .JC, unlinks the .JB, links it anew and unlinks the .JC: so look in this order. */
    private static List<Path> versions(Path jobFile) {
        Path copy = withExtension(jobFile, ".JC");
        return List.of(jobFile, copy, jobFile, copy, jobFile);
    }

    Job presume(String id, String user, String host, Optional<Path> jobFile) {
        Path dir = home.orElse(TorqueHost.USUAL_TORQUE_HOME);
        return Job.onOneHost(
                Torque.NAME,
                id,
                "",
                user,
                host,
                dir.resolve("aux/" + id + GPU_SUFFIX),
                jobFile.orElse(dir.resolve("mom_priv/jobs/" + id + ".JB")));
    }

    Presence presence(Job job, boolean onMotherSuperior) {
        Path jobFile = here(job.jobFile());
        if (!Files.isExecutable(jobFile.resolveSibling("."))) {
            return Presence.UNKNOWN;
        }
        boolean present = exists(jobFile) || (!onMotherSuperior && existsUnderAnotherPort(job.id(), jobFile));
        return present ? Presence.PRESENT : Presence.ABSENT;
    }

    /** A MOM that shares its host adds its port to the name. */
    private static boolean existsUnderAnotherPort(String id, Path jobFile) {
        String name = String.valueOf(jobFile.getFileName());
        String prefix = name.startsWith(id) ? id : name.replaceFirst("([0-9]{5})?\\.JB$", "");
        Pattern sisters = Pattern.compile(Pattern.quote(prefix) + "([0-9]{5})?\\.J[BC]");
        String[] names = jobFile.resolveSibling(".").toFile().list();
        return names != null && Stream.of(names).anyMatch(sisters.asMatchPredicate());
    }

    boolean hasTorquesChoice(PrologueCall call) {
        return nodeFile(call)
                .map(file -> Path.of(file + GPU_SUFFIX))
                .filter(file -> author(file) == Author.TORQUE && file.toFile().length() > 0)
                .isPresent();
    }

    void deleteStaleGpuFile(Job job) {
        if (author(job.gpuFile()) == Author.AN_EARLIER_RUN
                && !job.gpuFile().toFile().delete()) {
            LOG.warn("cannot delete {}, which an earlier run left", job.gpuFile());
        }
    }

    private static Author author(Path gpuFile) {
        long written = gpuFile.toFile().lastModified();
        if (written == 0) {
            return Author.NOBODY;
        }
        Optional<Instant> started = nodeFileDate(gpuFile);
        Duration earlier = Duration.between(Instant.ofEpochMilli(written), started.orElse(Instant.MAX));
        if (earlier.compareTo(SAME_START) < 0) {
            return Author.TORQUE;
        }
        return earlier.equals(OUR_BACKDATING) ? Author.WE : Author.AN_EARLIER_RUN;
    }

    private static Optional<Instant> nodeFileDate(Path gpuFile) {
        String path = gpuFile.toString();
        long millis = new File(path.substring(0, path.length() - GPU_SUFFIX.length())).lastModified();
        return millis == 0 ? Optional.empty() : Optional.of(Instant.ofEpochMilli(millis));
    }

    void publish(Job job, Map<String, List<Integer>> indicesByHost) throws IOException {
        String text = GpuFile.of(job.inOrder(indicesByHost)).text();
        if (!text.isEmpty()) {
            Instant date = nodeFileDate(job.gpuFile()).orElseGet(Instant::now).minus(OUR_BACKDATING);
            PublicFile.write(job.gpuFile(), text, date);
        } else if (author(job.gpuFile()) != Author.TORQUE) {
            // Torque's file may already be that of the job's next run.
            Files.deleteIfExists(job.gpuFile());
        }
    }
}
