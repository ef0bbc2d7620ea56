package org.gpulease.server.owners;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.gpulease.api.Describe;
import org.gpulease.api.Text;
import org.gpulease.lease.Event;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.lease.LeaseTable;
import org.gpulease.lease.Owner;
import org.gpulease.lease.Request;
import org.gpulease.node.proc.JobControl;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.core.SteadyClock;
import org.gpulease.server.threads.Threads;

/**
 * Watches over the queue while there is one. It tells the table which waiters are stopped, as by Ctrl-Z, and tells
 * whoever sits at a terminal on an idle lease, once, that somebody waits for it.
 */
public final class Waiters implements Conductor.Listener {
    private static final Duration PERIOD = Duration.ofMillis(500);

    /** A caller that is served this soon has had no time to be stopped. */
    private static final Duration AT_ONCE = Duration.ofMillis(50);

    /** One who has only just leased is still typing the command. */
    private static final Duration JUST_LEASED = Duration.ofSeconds(3);

    /** Free GPUs are kept for the first in the queue. Any other is looked at when its turn comes. */
    private static final int MOST_POLLED = 16;

    private final Conductor conductor;
    private final SteadyClock clock;
    private final Notices notices;
    private final Executor thread = Threads.serial("waiters");
    private final Set<String> told = new HashSet<>();
    private boolean ticking;

    public Waiters(Conductor conductor, SteadyClock clock, Notices notices) {
        this.conductor = conductor;
        this.clock = clock;
        this.notices = notices;
    }

    @Override
    public CompletableFuture<Void> inspecting(Request request) {
        return request.arrival().plus(AT_ONCE).isAfter(clock.now())
                ? Threads.done()
                : Threads.atMost(PERIOD, CompletableFuture.runAsync(() -> reportIfChanged(request), thread));
    }

    @Override
    public void applied(LeaseTable table) {
        if (!ticking && table.hasWaiters()) {
            ticking = true;
            Threads.inBackground(Threads.delay(PERIOD).thenCompose(elapsed -> conductor.query(this::tick)));
        }
    }

    private boolean tick(LeaseTable table) {
        List<Request> waiting = table.waiting();
        List<GpuStatus> gpus = table.gpus();
        ticking = false;
        applied(table);
        thread.execute(() -> {
            Stream.concat(
                            waiting.stream().filter(Request::isStopped),
                            waiting.stream()
                                    .filter(waiter -> !waiter.isStopped())
                                    .limit(MOST_POLLED))
                    .forEach(this::reportIfChanged);
            told.retainAll(gpus.stream()
                    .flatMap(gpu -> gpu.leases().stream().map(Lease::id))
                    .toList());
            gpus.forEach(gpu -> remindHolder(gpu, gpus, waiting));
        });
        return true;
    }

    private void reportIfChanged(Request request) {
        if (request.owner() instanceof Owner.Program owner && request.manner() != Request.Manner.NO_WAIT) {
            JobControl.of(owner.custody().call().pid())
                    .filter(control -> control.isStopped() != request.isStopped())
                    .ifPresent(control -> conductor.post(new Event.Stopped(request.id(), control.isStopped())));
        }
    }

    private void remindHolder(GpuStatus gpu, List<GpuStatus> gpus, List<Request> waiting) {
        for (Lease lease : gpu.leases()) {
            if (lease.owner() instanceof Owner.Program owner && !told.contains(lease.id()) && isIdle(lease, gpus)) {
                Optional<Request> waiter = waiting.stream()
                        .filter(one -> one.pool().equals(lease.pool())
                                && !one.isStopped()
                                && one.filter().matches(gpu.gpu()))
                        .findFirst();
                if (waiter.isPresent() && sitsAtPrompt(owner)) {
                    told.add(lease.id());
                    notices.tell(
                            lease,
                            Text.printable("is idle, and "
                                    + Describe.holder(
                                            waiter.get().user(), waiter.get().owner())
                                    + " waits for it; if you have done, run 'gpulease release'"));
                }
            }
        }
    }

    private boolean isIdle(Lease lease, List<GpuStatus> gpus) {
        return lease.since().plus(JUST_LEASED).isBefore(clock.now())
                && lease.among(gpus).stream().noneMatch(gpu -> !gpu.processes().isEmpty());
    }

    private static boolean sitsAtPrompt(Owner.Program owner) {
        var processes = new ProcSnapshot();
        int pid = owner.process().pid();
        return JobControl.of(pid)
                        .filter(control -> control.terminal() != 0 && control.inForeground())
                        .isPresent()
                && processes
                        .find(owner.process())
                        .filter(process -> process.group() == pid)
                        .isPresent()
                && !processes.hasChildren(pid);
    }
}
