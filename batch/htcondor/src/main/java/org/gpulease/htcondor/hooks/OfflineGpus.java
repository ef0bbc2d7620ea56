package org.gpulease.htcondor.hooks;

import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.gpulease.api.Failure;
import org.gpulease.api.KeptFiles;
import org.gpulease.api.PublicFile;
import org.gpulease.api.Text;
import org.gpulease.api.Withheld;
import org.gpulease.batch.FaultLog;
import org.gpulease.batch.Hooks;
import org.gpulease.batch.RunningProgram;
import org.gpulease.htcondor.site.Condor;
import org.gpulease.htcondor.site.CondorConfig;

/**
 * Tells the startd which GPUs to take offline, through a file that its configuration includes.
 *
 * <p>The list is kept under the startd's process id, so a new one learns of them only once it runs. A GPU that is offline
 * when it starts could not come back without a restart, and with static slots would stop it.
 */
public final class OfflineGpus {

    private static final Duration ROUND = Duration.ofSeconds(1);

    /** Looking for a startd reads all of /proc. */
    private static final Duration SEARCH_PAUSE = Duration.ofSeconds(5);

    /** By then it has read its configuration, and handles SIGHUP. */
    private static final Duration STARTD_AGE = Duration.ofSeconds(3);

    /** A GPU is busy for a moment after many a job, and each change makes the startd reconfigure. */
    private static final Duration BUSY_GRACE = Duration.ofSeconds(5);

    private static final Duration UNKNOWN_KEPT = Duration.ofMinutes(5);
    private static final int MOST_UNKNOWN = 64;

    private record Told(long pid, Set<String> ids) {
        /** $(PID) has no value until all files are read, so it cannot choose among files. */
        String text() {
            return """
                    GPULEASE_OFFLINE_%2$d = %3$s
                    %1$s = $(%1$s) $(GPULEASE_OFFLINE_$(PID))
                    """.formatted(CondorConfig.OFFLINE, pid, String.join(" ", ids));
        }
    }

    private final Path file;
    private final BooleanSupplier isSetUp;

    /** Its thread starts with the first task, and alone touches the fields below. */
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(Hooks.threads("htcondor"));

    private List<Withheld> withheld = List.of();
    private final Map<String, Long> busySinceNs = new HashMap<>();
    private final Map<String, Long> unknownSinceNs = new HashMap<>();
    private Optional<RunningProgram> startd = Optional.empty();
    private Optional<ProcessHandle> process = Optional.empty();
    private Optional<Told> told = Optional.empty();
    private Optional<ScheduledFuture<?>> next = Optional.empty();
    private final FaultLog faults = new FaultLog("HTCondor hears of offline GPUs again");

    OfflineGpus(Path runDir, BooleanSupplier isSetUp) {
        file = file(runDir);
        this.isSetUp = isSetUp;
    }

    public static Path file(Path runDir) {
        return runDir.resolve("htcondor-offline");
    }

    void report(List<Withheld> gpus) {
        change(() -> {
            withheld = gpus;
            Set<String> busy = gpus.stream()
                    .filter(each -> each.cause() == Withheld.Cause.BUSY)
                    .map(each -> each.gpu().uuid())
                    .collect(toSet());
            busySinceNs.keySet().retainAll(busy);
            busy.forEach(uuid -> busySinceNs.putIfAbsent(uuid, System.nanoTime()));
        });
    }

    /** For ids that HTCondor gave a job and the driver does not show, lest every job be sent there and turned away. */
    void reportUnknown(List<String> ids) {
        change(() -> ids.stream()
                .takeWhile(id -> unknownSinceNs.size() < MOST_UNKNOWN)
                .forEach(id -> unknownSinceNs.put(id, System.nanoTime())));
    }

    private void change(Runnable change) {
        if (isSetUp.getAsBoolean()) {
            thread.execute(() -> {
                change.run();
                round();
            });
        }
    }

    private void round() {
        next.ifPresent(later -> later.cancel(false));
        unknownSinceNs.values().removeIf(since -> isOlder(since, UNKNOWN_KEPT));
        boolean done = false;
        Duration pause = SEARCH_PAUSE;
        try {
            done = !isSetUp.getAsBoolean() || (tell(ids()) && withheld.isEmpty() && unknownSinceNs.isEmpty());
            faults.set(Optional.empty());
            pause = process.isPresent() ? ROUND : SEARCH_PAUSE;
        } catch (IOException | Failure e) {
            faults.set(
                    Optional.of("cannot tell HTCondor which GPUs are offline, and will keep trying: " + Text.cause(e)));
        }
        next = done
                ? Optional.empty()
                : Optional.of(thread.schedule(this::round, pause.toMillis(), TimeUnit.MILLISECONDS));
    }

    private static boolean isOlder(long sinceNs, Duration age) {
        return System.nanoTime() - sinceNs > age.toNanos();
    }

    private Set<String> ids() {
        Set<String> ids = new TreeSet<>(unknownSinceNs.keySet());
        for (Withheld each : withheld) {
            Long busySince = busySinceNs.get(each.gpu().uuid());
            if (busySince == null || isOlder(busySince, BUSY_GRACE)) {
                ids.addAll(GpuIds.of(each.gpu()));
            }
        }
        return ids;
    }

    /** Whether nothing is left to tell. */
    private boolean tell(Set<String> ids) throws IOException {
        if (ids.isEmpty() && !Files.exists(file)) {
            return true;
        }
        if (process.filter(ProcessHandle::isAlive).isEmpty()) {
            startd = Condor.startd();
            process = startd.flatMap(program -> ProcessHandle.of(program.pid()));
        }
        if (startd.isEmpty() || process.isEmpty()) {
            KeptFiles.delete(file);
            return ids.isEmpty();
        }
        var now = new Told(startd.get().pid(), ids);
        if (told.equals(Optional.of(now))) {
            return true;
        }
        Instant started = process.get().info().startInstant().orElse(Instant.EPOCH);
        if (Duration.between(started, Instant.now()).abs().compareTo(STARTD_AGE) < 0) {
            return false;
        }
        // An empty list stays until the signal is sent, so that after a crash the next daemon sends it.
        PublicFile.write(file, now.text(), Instant.now());
        Condor.reconfigure(startd.get());
        told = Optional.of(now);
        if (ids.isEmpty()) {
            KeptFiles.delete(file);
        }
        return true;
    }
}
