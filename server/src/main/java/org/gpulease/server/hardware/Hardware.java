package org.gpulease.server.hardware;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Numbering;
import org.gpulease.api.Text;
import org.gpulease.lease.Effect;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Reading;
import org.gpulease.node.gpu.Driver;
import org.gpulease.node.gpu.DriverException;
import org.gpulease.server.core.Threads;
import org.gpulease.server.store.ModeStore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The node's GPUs: starts the driver, for as long as that takes, and then reads each GPU on a lane of its own. */
public final class Hardware {
    private static final Logger LOG = LoggerFactory.getLogger(Hardware.class);
    private static final Duration POLL = Duration.ofSeconds(3);
    private static final Duration RETRY = Duration.ofSeconds(2);

    /** Attaching takes up to 3 s a GPU, and the driver may do one at a time. */
    private static final Duration START_PATIENCE = Duration.ofSeconds(30);

    private static final Duration PATIENCE_AFTER_ONE = Duration.ofSeconds(5);

    /** A fresh reading is worth this much delay. */
    private static final Duration REFRESH_PATIENCE = Duration.ofMillis(500);

    private final Driver driver;
    private final ModeStore modes;
    private final boolean touchesModes;
    private final Executor thread = Threads.serial("driver");
    private final CompletableFuture<Void> settled = new CompletableFuture<>();
    private final List<BiConsumer<Gpu, Reading>> listeners = new CopyOnWriteArrayList<>();
    private volatile List<Lane> lanes = List.of();
    private volatile Optional<String> fault =
            Optional.of("the NVIDIA driver does not answer; ask the admin to look in dmesg");

    public Hardware(Driver driver, ModeStore modes, boolean touchesModes) {
        this.driver = driver;
        this.modes = modes;
        this.touchesModes = touchesModes;
    }

    /** The listener gets every reading, on the GPU's lane, and must not block. */
    public void listen(BiConsumer<Gpu, Reading> listener) {
        listeners.add(listener);
    }

    public void start() {
        thread.execute(this::startDriver);
        Threads.unlessDoneIn(START_PATIENCE, settled, () -> settled.complete(null));
        // A mode that cannot be stored is reported to the grant that needs it.
        Threads.every(POLL, () -> lanes.forEach(lane -> Threads.whenDone(lane.sync(), () -> {})));
    }

    private void startDriver() {
        try {
            attach(driver.count());
        } catch (DriverException e) {
            if (!fault.equals(Optional.of(e.getMessage()))) {
                LOG.error("{}; trying again every {} s", e.getMessage(), RETRY.toSeconds());
            }
            fault = Optional.of(e.getMessage());
            settled.complete(null);
            Threads.whenDone(Threads.delay(RETRY), () -> thread.execute(this::startDriver));
        }
    }

    private void attach(int count) {
        lanes = IntStream.range(0, count)
                .mapToObj(index -> new Lane(
                        driver,
                        index,
                        modes,
                        (gpu, reading) -> listeners.forEach(listener -> listener.accept(gpu, reading))))
                .toList();
        var attached = new CompletableFuture<Void>();
        var progress = new AtomicInteger();
        List<CompletableFuture<Void>> attaching =
                lanes.stream().map(Lane::attach).toList();
        Threads.whenDone(
                Threads.atMost(START_PATIENCE, Threads.all(attaching.stream())), () -> attached.complete(null));
        // One GPU that hangs must not hold up the others for long.
        attaching.forEach(one -> Threads.whenDone(one, () -> {
            int seen = progress.incrementAndGet();
            Threads.unlessDoneIn(PATIENCE_AFTER_ONE, attached, () -> {
                if (progress.get() == seen) {
                    attached.complete(null);
                }
            });
        }));
        Threads.whenDone(attached, () -> {
            LOG.info("found {}", Text.gpus(count));
            fault = Optional.empty();
            settled.complete(null);
        });
    }

    /** Completes once the first try at starting the driver is over, however it went. */
    public CompletableFuture<Void> settled() {
        return settled;
    }

    /** Like {@link #settled}, but fails while the driver cannot be used. */
    public CompletableFuture<Void> usable() {
        return settled.thenRun(() -> fault.ifPresent(text -> {
            throw new Failure(ExitCode.FAILED, text);
        }));
    }

    public Optional<String> fault() {
        return fault;
    }

    public Numbering numbering() {
        List<Lane> all = lanes;
        return new Numbering(all.size(), (int)
                all.stream().takeWhile(lane -> !lane.hasFailed()).count());
    }

    /** Reads the GPUs, or finds them hung. Listeners have the results when this completes. */
    public CompletableFuture<Void> read(Collection<Gpu> gpus) {
        return Threads.all(gpus.stream().flatMap(this::laneOf).map(Lane::sync));
    }

    /** Like {@link #read}, for those who can do with an older reading of a slow GPU. */
    public CompletableFuture<Void> refresh(Collection<Gpu> gpus) {
        return gpus.isEmpty() ? Threads.done() : Threads.atMost(REFRESH_PATIENCE, read(gpus));
    }

    public CompletableFuture<Void> setMode(Effect.SetMode command) {
        laneOf(command.gpu())
                .forEach(lane ->
                        lane.setGoal(touchesModes ? command : new Effect.SetMode(command.gpu(), Optional.empty())));
        return read(List.of(command.gpu()));
    }

    private Stream<Lane> laneOf(Gpu gpu) {
        return lanes.stream().filter(lane -> lane.gpu().uuid().equals(gpu.uuid()));
    }

    /** Killing a client in mid-call has wedged GPUs, so the driver is let go if it will answer. */
    public void stop() {
        Threads.atMost(RETRY, CompletableFuture.runAsync(driver::shutDown, thread))
                .join();
    }
}
