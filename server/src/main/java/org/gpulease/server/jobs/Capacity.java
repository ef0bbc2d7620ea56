package org.gpulease.server.jobs;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.Text;
import org.gpulease.api.Withheld;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.lease.LeaseTable;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.threads.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the schedulers of each change in what jobs could have here. Changes that come during a report make one more, and a report that fails is tried again. */
final class Capacity implements Conductor.Listener {
    /** A GPU as far as schedulers care, which leaves out the readings that change all the time. */
    private record GpuState(Gpu gpu, GpuStatus.State state, boolean inService, Optional<String> lease) {
        static GpuState of(GpuStatus status) {
            return new GpuState(
                    status.gpu(),
                    status.state(),
                    status.inService(),
                    status.leases().stream().findFirst().map(Lease::id));
        }
    }

    private record View(List<GpuStatus> gpus, List<GpuState> standings, int free) {}

    private record Supply(int inService, int free, List<Withheld> withheld) {}

    private static final Logger LOG = LoggerFactory.getLogger(Capacity.class);
    private static final Duration RETRY = Duration.ofSeconds(2);

    private final BatchSystems systems;
    private final JobFiles files;

    private final Executor thread = Threads.serial("capacity");
    private final Map<BatchSystem, Supply> reported = new HashMap<>();
    private final Set<BatchSystem> failing = new HashSet<>();
    private boolean retryPlanned;
    private volatile Optional<View> latest = Optional.empty();

    private boolean begun;

    Capacity(BatchSystems systems, JobFiles files) {
        this.systems = systems;
        this.files = files;
    }

    /**
     * For the conductor's thread, once the table has heard all of the driver's start. Earlier counts would have Maui
     * defer jobs, and Slurm drain the node.
     */
    void begin(LeaseTable table) {
        begun = true;
        applied(table);
    }

    @Override
    public void applied(LeaseTable table) {
        if (begun) {
            List<GpuStatus> gpus = table.gpus();
            var now = new View(
                    gpus,
                    gpus.stream().map(GpuState::of).toList(),
                    table.openToStartingJobs().size());
            if (latest.filter(view ->
                            view.free() == now.free() && view.standings().equals(now.standings()))
                    .isEmpty()) {
                latest = Optional.of(now);
                Threads.inBackground(flush());
            }
        }
    }

    /** Completes once the latest counts have been reported, or that has failed. */
    CompletableFuture<Void> flush() {
        return CompletableFuture.runAsync(
                () -> latest.ifPresent(view -> systems.all().forEach(system -> tryToReport(view, system))), thread);
    }

    private void tryToReport(View view, BatchSystem system) {
        try {
            report(view, system);
            failing.remove(system);
        } catch (RuntimeException e) {
            if (failing.add(system)) {
                LOG.warn("{}", Text.printable(Threads.explain(e)));
            }
            retryLater();
        }
    }

    private void retryLater() {
        if (!retryPlanned) {
            retryPlanned = true;
            Threads.inBackground(Threads.delay(RETRY)
                    .thenRunAsync(() -> retryPlanned = false, thread)
                    .thenCompose(due -> flush()));
        }
    }

    private void report(View view, BatchSystem system) {
        // A record goes only after its lease, so a job that has none has ended, and a later view is on its way.
        Predicate<String> isOwnJob = id -> files.find(id)
                .map(record -> record.run().system().equals(system.name()))
                .orElse(true);
        var now = new Supply(
                (int) view.gpus().stream().filter(GpuStatus::inService).count(),
                view.free(),
                view.gpus().stream()
                        .flatMap(status -> Withheld.of(status, isOwnJob).stream())
                        .toList());
        // After a failure nothing is known of what it has heard.
        Supply before = reported.remove(system);
        if (before == null || before.inService() != now.inService() || before.free() != now.free()) {
            system.reportCapacity(now.inService(), now.free());
        }
        if (before == null || !before.withheld().equals(now.withheld())) {
            system.reportWithheld(now.withheld());
        }
        reported.put(system, now);
    }
}
