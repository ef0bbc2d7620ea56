package org.gpulease.monitoring.history;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.api.usage.Account;
import org.gpulease.api.usage.History;
import org.gpulease.api.usage.UsageQuery;
import org.gpulease.api.usage.UsageReport;
import org.gpulease.api.usage.Use;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.session.Node;
import org.gpulease.server.session.Relay;
import org.gpulease.server.threads.Threads;

/** Records what is leased and used, and answers from the record. Neither a slow disk nor a long report delays a grant. */
public final class UsageHistory implements Conductor.Listener {

    private static final Duration SAVE_AT_LEAST_EVERY = Duration.ofSeconds(10);
    private static final Duration STOP_PATIENCE = Duration.ofSeconds(2);

    /** By then, each recovered lease whose job is gone has been ended. */
    private static final Duration RECOVERY = Duration.ofSeconds(5);

    private final Node node;
    private final Ledger ledger;
    private final Archive archive;
    private final Executor disk = Threads.serial("history");
    private final Executor reports = Threads.serial("usage");

    /** So that a job's end and the web page never wait for somebody's long report. */
    private final Executor briefReports = Threads.serial("usage-brief");

    private final CompletableFuture<Void> resumed = new CompletableFuture<>();
    private final CompletableFuture<Void> recoveryOver = new CompletableFuture<>();
    private final Map<Integer, CompletableFuture<?>> lastReportByUid = new ConcurrentHashMap<>();
    private final List<Lease> recovered = new ArrayList<>();
    private final LastDay lastDay = new LastDay();

    /** Nothing is stored before the gap is filled, since the next daemon would take it for filled. */
    private volatile CompletableFuture<Void> saving = new CompletableFuture<>();

    private volatile long savedNs = System.nanoTime();

    public UsageHistory(Node node) {
        this.node = node;
        LongSupplier steady = () -> node.clock().now().toEpochMilli();
        // In whole seconds, so that it does not jitter.
        LongSupplier offset = () -> 1000 * Math.round((System.currentTimeMillis() - steady.getAsLong()) / 1000.0);
        ledger = new Ledger(new Ledger.Clocks(steady, offset));
        archive = new Archive(
                new HistoryFiles(node.settings().stateDir.resolve("usage"), (long) node.settings().historyMib << 20));
    }

    @Override
    public void recovered(Lease lease) {
        recovered.add(lease);
    }

    @Override
    public void granted(Lease lease) {
        ledger.granted(lease);
    }

    @Override
    public void updated(Lease lease) {
        if (lease.owner() instanceof Owner.Job) {
            ledger.renamed(lease);
        }
    }

    @Override
    public void ended(Lease lease) {
        ledger.ended(lease);
    }

    public void start() {
        node.hardware().listenToPolls(ledger::polled);
        // A recovered lease may know its GPUs only by their indices until the driver has described them.
        saving = node.settled()
                .thenCompose(reviewed -> node.conductor().query(table -> {
                    recovered.stream()
                            .filter(lease -> lease.owner() instanceof Owner.Program
                                    && table.lease(lease.id()).isPresent())
                            .forEach(ledger::outlasted);
                    return recovered.stream()
                            .map(lease -> table.lease(lease.id()).orElse(lease))
                            .toList();
                }))
                .thenCompose(this::resume);
        Threads.inBackground(saving);
    }

    private CompletableFuture<Void> resume(List<Lease> leases) {
        ledger.resume(leases);
        CompletableFuture<Long> accounted = CompletableFuture.supplyAsync(
                () -> {
                    long now = ledger.now();
                    long offset = now - node.clock().now().toEpochMilli();
                    Archive.Left left = archive.recover(
                            leases.stream()
                                    .mapToLong(lease -> lease.since().toEpochMilli() + offset)
                                    .min(),
                            now);
                    ledger.reopen(left.open());
                    return left.until();
                },
                disk);
        resumed.complete(null);
        boolean anyJob = leases.stream().anyMatch(lease -> lease.owner() instanceof Owner.Job);
        return Threads.atMost(anyJob ? RECOVERY : Duration.ZERO, recoveryOver)
                .thenAcceptBoth(accounted, (over, until) -> ledger.fillGap(leases, until));
    }

    /** Stores what is due. For every few seconds. */
    public void tick() {
        if (!resumed.isDone()) {
            return;
        }
        boolean leaseEnded = ledger.catchUp();
        boolean stale = System.nanoTime() - savedNs > SAVE_AT_LEAST_EVERY.toNanos();
        if (saving.isDone() && (leaseEnded || (stale && (ledger.isMetering() || archive.isBehind())))) {
            Threads.inBackground(save());
        }
    }

    private synchronized CompletableFuture<Void> save() {
        savedNs = System.nanoTime();
        saving = saving.handle((saved, logged) -> true)
                .thenRunAsync(
                        () -> {
                            Ledger.Due due = ledger.takeDue();
                            archive.save(due.closed(), due.open());
                        },
                        disk);
        return saving;
    }

    /** Stores all up to now, as the daemon stops. */
    public void stop() {
        recoveryOver.complete(null);
        if (resumed.isDone()) {
            Threads.atMost(STOP_PATIENCE, save()).join();
        }
    }

    public CompletableFuture<Day> lastDay() {
        return node.gpus()
                .thenComposeAsync(
                        gpus -> {
                            List<String> uuids = gpus.stream()
                                    .map(status -> status.gpu().uuid())
                                    .toList();
                            return read(briefReports, history -> lastDay.of(node.name(), uuids, history, ledger.now()));
                        },
                        briefReports);
    }

    /** Each user's use since this daemon started. */
    public CompletableFuture<Map<String, Use>> byUser() {
        return resumed.thenApply(done -> ledger.byUser());
    }

    /** A job's use of this host's GPUs. */
    CompletableFuture<Use> ofJob(String jobId, Instant since) {
        return read(briefReports, history -> {
            var sum = new AtomicReference<>(Use.NONE);
            history.readWhole(since.toEpochMilli(), Long.MAX_VALUE, entry -> {
                if (entry.account().job().equals(jobId)) {
                    sum.updateAndGet(entry.use()::plus);
                }
            });
            return requireNonNull(sum.get());
        });
    }

    /** A user's next report waits until the last was taken, so that none can keep others waiting or fill the heap. */
    public History seenBy(Relay relay) {
        return new History() {
            @Override
            public Instant now() {
                return Instant.ofEpochMilli(ledger.now());
            }

            @Override
            public CompletableFuture<UsageReport> report(UsageQuery query) {
                var taken = new CompletableFuture<Void>();
                CompletableFuture<?> turn = lastReportByUid.put(relay.uid(), taken);
                CompletableFuture<UsageReport> report = Threads.all(Stream.ofNullable(turn))
                        .thenComposeAsync(
                                ready -> relay.gone().isDone()
                                        ? failedFuture(new CancellationException())
                                        : read(reports, history -> add(history, query)),
                                reports);
                Threads.whenDone(CompletableFuture.allOf(report, relay.gone()), () -> taken.complete(null));
                return report;
            }
        };
    }

    private UsageReport add(HistorySnapshot history, UsageQuery query) throws IOException {
        var rows = new Rows(query);
        List<String> warnings = history.read(
                query.since().toEpochMilli(),
                query.until().map(Instant::toEpochMilli).orElse(Long.MAX_VALUE),
                rows::add);
        return new UsageReport(
                node.name(),
                node.settings().simulate.isPresent(),
                query.since(),
                query.until().orElse(Instant.ofEpochMilli(ledger.now())),
                query.by(),
                rows.sorted(),
                rows.others(),
                warnings);
    }

    private interface Read<F, T> {
        T read(F from) throws IOException;
    }

    private <T> CompletableFuture<T> read(Executor thread, Read<HistorySnapshot, T> reader) {
        return resumed.thenApplyAsync(done -> attempt(archive::snapshot, ledger.open()), disk)
                .thenApplyAsync(history -> attempt(reader, history), thread);
    }

    private static <F, T> T attempt(Read<F, T> reader, F from) {
        try {
            return reader.read(from);
        } catch (IOException e) {
            throw new Failure(
                    "cannot read the usage history (" + Text.cause(e) + "); ask the admin to mend or delete that file");
        }
    }

    /** Whom a lease's time on one of its GPUs is charged to. */
    public static Account accountOf(Gpu gpu, Lease lease) {
        return lease.owner() instanceof Owner.Job job
                ? new Account(gpu.index(), gpu.uuid(), lease.user(), job.jobId(), Text.printable(job.name()))
                : new Account(gpu.index(), gpu.uuid(), lease.user(), "", "");
    }
}
