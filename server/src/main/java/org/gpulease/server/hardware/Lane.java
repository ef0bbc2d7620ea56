package org.gpulease.server.hardware;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.lease.Activity;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Effect;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Reading;
import org.gpulease.node.gpu.Device;
import org.gpulease.node.gpu.DriverException;
import org.gpulease.server.threads.Threads;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One GPU's thread. A driver call can block for ever, and then only this GPU is lost. */
final class Lane {
    private static final Logger LOG = LoggerFactory.getLogger(Lane.class);
    private static final Duration HANG = Duration.ofSeconds(5);

    /** Attaches a lane's GPU. */
    interface Opener {
        Attached open() throws DriverException;
    }

    record Attached(Device device, ModeKeeper keeper, GpuReader reader) {}

    /** How much a visit reads. */
    enum Depth {
        MODE,
        PROCESSES,
        /** Defects and activity too. */
        ALL
    }

    private final Opener opener;
    private final BiConsumer<Gpu, Reading> listener;
    private final Executor thread;
    /** Visits yet to begin. Whoever asks for one shares it, or a flood of callers would look like a hang. */
    private final Map<Depth, CompletableFuture<Void>> queued = new ConcurrentHashMap<>();

    private volatile @Nullable Attached attached;

    /** Null until the lease table has said: a mode must not be restored under a lease that is still being recovered. */
    private volatile Effect.@Nullable SetMode goal;

    private volatile Gpu gpu;
    private volatile Reading reading = new Reading.Faulty("the driver is still attaching it");
    private volatile boolean answers;
    private volatile boolean stalled;
    private volatile boolean paused;
    private volatile boolean stopping;

    Lane(int index, Opener opener, BiConsumer<Gpu, Reading> listener) {
        this.opener = opener;
        this.listener = listener;
        this.thread = Threads.serial("gpu" + index);
        this.gpu = Gpu.unopened(index);
    }

    Gpu gpu() {
        return gpu;
    }

    Activity activity() {
        return reading.activity();
    }

    Optional<Attached> attached() {
        return Optional.ofNullable(attached);
    }

    /** Whether the driver can reach it, as CUDA then can too. */
    boolean answers() {
        return answers;
    }

    /** The first visit, which may take long without being a hang. */
    CompletableFuture<Void> attach() {
        stalled = true;
        listener.accept(gpu, reading);
        var done = new CompletableFuture<Void>();
        thread.execute(() -> visit(done, Depth.ALL));
        return done;
    }

    void setGoal(Effect.SetMode next) {
        goal = next;
    }

    /**
     * Brings the mode to the goal and reads the GPU. When this completes the listener has the result, which may be a
     * fault. It fails only if the GPU's own mode cannot be stored.
     */
    CompletableFuture<Void> sync(Depth depth) {
        if (stalled || paused) {
            return Threads.done();
        }
        return queued.compute(depth, (same, earlier) -> earlier == null || earlier.isDone() ? queue(depth) : earlier);
    }

    /** Reads the GPU again if its last reading lacks users whose names are about to come. */
    CompletableFuture<Void> addUsers() {
        List<CompletableFuture<?>> names =
                attached().map(known -> known.reader().namesAwaited()).orElse(List.of());
        return names.isEmpty()
                ? Threads.done()
                : Threads.all(names.stream()).thenCompose(found -> sync(Depth.PROCESSES));
    }

    private CompletableFuture<Void> queue(Depth depth) {
        var done = new CompletableFuture<Void>();
        thread.execute(() -> {
            queued.remove(depth, done);
            visit(done, depth);
        });
        Threads.unlessDoneIn(HANG, done, () -> declareHung(done));
        return done;
    }

    /** Makes no more driver calls. Completes once none is under way, and so never for a hung GPU. */
    CompletableFuture<Void> pause(String why) {
        return CompletableFuture.runAsync(
                () -> {
                    paused = true;
                    if (reading instanceof Reading.Working working) {
                        report(new Reading.Working(working.mode(), List.of()).withDrain(Optional.of(why)));
                    }
                },
                thread);
    }

    /** The driver is about to be shut down, so from now on a GPU that cannot be read has not failed. */
    void stop() {
        stopping = true;
    }

    void unpause() {
        thread.execute(() -> {
            paused = false;
            visit(new CompletableFuture<>(), Depth.PROCESSES);
        });
    }

    private synchronized void declareHung(CompletableFuture<Void> done) {
        if (!done.isDone()) {
            answers = false;
            // The table hears of it before any step of a grant is skipped.
            report(new Reading.Faulty("the driver has not answered for " + HANG.toSeconds() + " s; look in dmesg"));
            stalled = true;
            done.complete(null);
        }
    }

    private void visit(CompletableFuture<Void> done, Depth depth) {
        try {
            if (paused) {
                done.complete(null);
            } else {
                finish(done, read(depth), true);
            }
        } catch (DriverException e) {
            if (stopping) {
                done.complete(null);
                return;
            }
            finish(
                    done,
                    attached().map(known -> known.reader().failed(e)).orElse(new Reading.Faulty(e.getMessage())),
                    false);
        } catch (IOException e) {
            stalled = false;
            done.completeExceptionally(
                    new Failure("cannot store the mode of GPU " + gpu.index() + " (" + Text.cause(e) + ")"));
        }
    }

    private Reading read(Depth depth) throws DriverException, IOException {
        Attached known = attached;
        if (known == null) {
            known = opener.open();
            attached = known;
            gpu = known.device().gpu();
        }
        Effect.SetMode wanted = goal;
        ComputeMode mode = wanted != null && wanted.gpu().uuid().equals(gpu.uuid())
                ? known.keeper().keep(wanted.mode())
                : known.device().computeMode();
        return depth == Depth.MODE && reading instanceof Reading.Working last
                ? last.withMode(mode)
                : known.reader().examine(mode, depth == Depth.ALL);
    }

    private synchronized void finish(CompletableFuture<Void> done, Reading result, boolean answered) {
        stalled = false;
        answers = answered;
        report(result);
        done.complete(null);
    }

    private void report(Reading result) {
        if (result instanceof Reading.Faulty faulty && !result.equals(reading)) {
            LOG.warn("GPU {} has failed: {}", gpu.index(), faulty.reason());
        }
        reading = result;
        listener.accept(gpu, result);
    }
}
