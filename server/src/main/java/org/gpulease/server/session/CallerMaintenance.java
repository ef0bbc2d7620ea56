package org.gpulease.server.session;

import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.gpulease.api.Describe;
import org.gpulease.api.Failure;
import org.gpulease.api.FileWork;
import org.gpulease.api.Maintenance;
import org.gpulease.api.Text;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.LeaseTable;
import org.gpulease.lease.Reading;
import org.gpulease.server.store.Marks;
import org.gpulease.server.threads.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** {@link Maintenance} for one caller. */
public record CallerMaintenance(Node node, Relay relay, Marks marks) implements Maintenance {
    private static final Logger LOG = LoggerFactory.getLogger(CallerMaintenance.class);
    private static final Duration PAUSE = Duration.ofMillis(200);

    /** For the state dir, which may be on a slow disk. */
    private static final Executor FILES = Threads.serial("marks");

    @Override
    public CompletableFuture<Void> drain(List<String> names, String reason, boolean wait) {
        requireAdmin();
        String text = reason.isEmpty() ? "drained" : "drained (" + Text.printable(reason) + ")";
        return mark(names, "drain", status -> mark -> mark.drained(text)).thenCompose(gpus -> {
            var idle = new CompletableFuture<Void>();
            if (wait) {
                relay.issueTicket(Optional.empty());
                awaitIdle(gpus, idle);
            }
            return wait ? idle : Threads.done();
        });
    }

    private void awaitIdle(List<Gpu> gpus, CompletableFuture<Void> idle) {
        Threads.inBackground(node.catchUp().thenCompose(fresh -> statusOf(gpus)).thenAccept(statuses -> {
            List<GpuStatus> used = statuses.stream()
                    .filter(status ->
                            !status.leases().isEmpty() || !status.processes().isEmpty())
                    .toList();
            if (used.isEmpty() || relay.gone().isDone()) {
                // After any mode that is still being restored.
                Threads.whenDone(node.hardware().read(gpus), () -> idle.complete(null));
            } else {
                relay.tellOfWait("waiting for " + Describe.unavailable(used));
                Threads.whenDone(Threads.delay(PAUSE), () -> awaitIdle(gpus, idle));
            }
        }));
    }

    @Override
    public CompletableFuture<Void> resume(List<String> names) {
        requireAdmin();
        return node.catchUp()
                .thenCompose(fresh -> mark(names, "resume", this::resumption))
                .thenCompose(this::statusOf)
                .thenAccept(statuses -> {
                    List<GpuStatus> out = statuses.stream()
                            .filter(status -> status.state() == GpuStatus.State.FAILED)
                            .toList();
                    if (!out.isEmpty()) {
                        throw new Failure("not all are back: " + Describe.unavailable(out));
                    }
                });
    }

    /** Memory is accepted only where nothing else keeps the GPU out, so that ending a drain accepts none unseen. */
    private UnaryOperator<Marks.Mark> resumption(GpuStatus status) {
        String defect = node.hardware().defectOf(status.gpu());
        if (status.state() == GpuStatus.State.BUSY
                && status.reading() instanceof Reading.Working working
                && working.unlistedBytes() > 0) {
            relay.tell("taking the %d MiB in use on GPU %d for what it shows when idle"
                    .formatted(working.unlistedBytes() >> 20, status.gpu().index()));
            return mark -> mark.resumed().excusing(defect).idleAt(working.unlistedBytes());
        }
        return mark -> mark.resumed().excusing(defect);
    }

    /** Changes the marks of the named GPUs and of their MIG instances, and completes once the table knows. */
    private CompletableFuture<List<Gpu>> mark(
            List<String> names, String verb, Function<GpuStatus, UnaryOperator<Marks.Mark>> change) {
        return node.hardware()
                .usable()
                .thenCompose(usable -> node.conductor().query(LeaseTable::gpus))
                .thenApplyAsync(
                        all -> {
                            List<GpuStatus> named = named(names, all);
                            for (GpuStatus status : named) {
                                Gpu gpu = status.gpu();
                                if (gpu.equals(Gpu.unopened(gpu.index()))) {
                                    relay.tell(
                                            "GPU " + gpu.index() + " cannot be opened, so nothing is stored about it; "
                                                    + verb + " it again once it can");
                                } else {
                                    FileWork.attempt(
                                            verb + " GPU " + gpu.index()
                                                    + "; give the daemon a state-dir that it can write",
                                            () -> marks.changeAndStore(gpu, change.apply(status)));
                                }
                            }
                            List<Gpu> gpus = GpuStatus.gpus(named);
                            LOG.info("{} GPU {}: {}", verb, Gpu.indices(gpus), Text.printable(relay.user()));
                            return gpus;
                        },
                        FILES)
                .thenCompose(gpus -> node.hardware().read(gpus).thenApply(read -> gpus));
    }

    private List<GpuStatus> named(List<String> names, List<GpuStatus> all) {
        Set<Integer> indices = names.stream()
                .map(name -> all.stream()
                        .map(GpuStatus::gpu)
                        .filter(gpu -> gpu.isNamed(name))
                        .findAny()
                        .orElseThrow(() -> new Failure(node.name() + " has no GPU '" + name
                                + "'; give an index or UUID from 'gpulease status'"))
                        .index())
                .collect(toSet());
        return all.stream()
                .filter(status -> names.isEmpty()
                        || indices.contains(status.gpu().index())
                        || indices.contains(status.gpu().cardIndex()))
                .toList();
    }

    private CompletableFuture<List<GpuStatus>> statusOf(List<Gpu> gpus) {
        return node.conductor()
                .query(table -> table.gpus().stream()
                        .filter(status -> gpus.contains(status.gpu()))
                        .toList());
    }

    @Override
    public CompletableFuture<Void> detach() {
        requireAdmin();
        return node.settled()
                .thenCompose(caughtUp -> requireNoLease())
                .thenCompose(none -> node.hardware().detach(this::requireNoLease));
    }

    private CompletableFuture<Void> requireNoLease() {
        return node.conductor().query(LeaseTable::gpus).thenAccept(all -> {
            List<GpuStatus> leased =
                    all.stream().filter(status -> !status.leases().isEmpty()).toList();
            if (!leased.isEmpty()) {
                throw Failure.noneFree("cannot detach (" + Describe.unavailable(leased)
                        + "); run 'gpulease drain --all --wait' first");
            }
        });
    }

    @Override
    public CompletableFuture<Void> attach() {
        requireAdmin();
        return node.hardware().attach();
    }

    private void requireAdmin() {
        if (!relay.isAdmin()) {
            throw Failure.notAllowed("only root may do that; ask the admin");
        }
    }
}
