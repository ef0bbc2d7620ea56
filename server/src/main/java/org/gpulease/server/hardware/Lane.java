package org.gpulease.server.hardware;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Effect;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Reading;
import org.gpulease.node.gpu.Device;
import org.gpulease.node.gpu.Driver;
import org.gpulease.node.gpu.DriverException;
import org.gpulease.server.core.Threads;
import org.gpulease.server.store.ModeStore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One GPU's thread. A driver call can block for ever, and then only this GPU is lost. */
final class Lane {
    private static final Logger LOG = LoggerFactory.getLogger(Lane.class);
    private static final Duration HANG = Duration.ofSeconds(5);

    private final Driver driver;
    private final int index;
    private final ModeStore modes;
    private final BiConsumer<Gpu, Reading> listener;
    private final Executor thread;

    private @Nullable Device device;
    private @Nullable ModeKeeper keeper;

    /** Null until the lease table has said: a mode must not be restored under a lease that is still being recovered. */
    private volatile Effect.@Nullable SetMode goal;

    private volatile Gpu gpu;
    private volatile Reading reading = new Reading.Faulty("the driver is still attaching it");
    private volatile boolean stalled;

    Lane(Driver driver, int index, ModeStore modes, BiConsumer<Gpu, Reading> listener) {
        this.driver = driver;
        this.index = index;
        this.modes = modes;
        this.listener = listener;
        this.thread = Threads.serial("gpu" + index);
        this.gpu = Gpu.unopened(index);
    }

    Gpu gpu() {
        return gpu;
    }

    boolean hasFailed() {
        return reading instanceof Reading.Faulty;
    }

    /** The first visit, which may take long without being a hang. */
    CompletableFuture<Void> attach() {
        stalled = true;
        listener.accept(gpu, reading);
        var done = new CompletableFuture<Void>();
        thread.execute(() -> visit(done));
        return done;
    }

    void setGoal(Effect.SetMode next) {
        goal = next;
    }

    /**
     * Brings the mode to the goal and reads the GPU. When this completes the listener has the result, which may be a
     * fault. It fails only if the GPU's own mode cannot be stored.
     */
    CompletableFuture<Void> sync() {
        if (stalled) {
            return Threads.done();
        }
        var done = new CompletableFuture<Void>();
        thread.execute(() -> visit(done));
        Threads.unlessDoneIn(HANG, done, () -> declareHung(done));
        return done;
    }

    private synchronized void declareHung(CompletableFuture<Void> done) {
        if (!done.isDone()) {
            stalled = true;
            report(new Reading.Faulty("the driver has not answered for " + HANG.toSeconds() + " s; look in dmesg"));
            done.complete(null);
        }
    }

    private void visit(CompletableFuture<Void> done) {
        try {
            finish(done, read());
        } catch (DriverException e) {
            finish(done, new Reading.Faulty(e.getMessage()));
        } catch (IOException e) {
            stalled = false;
            done.completeExceptionally(new Failure(
                    ExitCode.FAILED, "cannot store the mode of GPU " + index + " (" + e.getMessage() + ")"));
        }
    }

    private Reading read() throws DriverException, IOException {
        if (device == null || keeper == null) {
            device = driver.open(index);
            keeper = new ModeKeeper(device, modes);
            gpu = device.gpu();
        }
        Effect.SetMode wanted = goal;
        boolean known = wanted != null && wanted.gpu().uuid().equals(gpu.uuid());
        ComputeMode mode = wanted != null && known ? keeper.keep(wanted.mode()) : device.computeMode();
        return new Reading.Working(mode, device.computeProcesses());
    }

    private synchronized void finish(CompletableFuture<Void> done, Reading result) {
        stalled = false;
        report(result);
        done.complete(null);
    }

    private void report(Reading result) {
        if (result instanceof Reading.Faulty faulty && !result.equals(reading)) {
            LOG.warn("GPU {} has failed: {}", index, faulty.reason());
        }
        reading = result;
        listener.accept(gpu, result);
    }
}
