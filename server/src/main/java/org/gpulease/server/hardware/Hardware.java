package org.gpulease.server.hardware;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.Numbering;
import org.gpulease.api.config.Settings;
import org.gpulease.lease.Activity;
import org.gpulease.lease.Effect;
import org.gpulease.lease.Event;
import org.gpulease.lease.Gpu;
import org.gpulease.node.gpu.Driver;
import org.gpulease.node.gpu.DriverException;
import org.gpulease.server.store.Marks;
import org.gpulease.server.store.ModeStore;
import org.gpulease.server.threads.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The node's GPUs: starts the driver, for as long as that takes, and then reads each GPU on a lane of its own. */
public final class Hardware {
    private static final Logger LOG = LoggerFactory.getLogger(Hardware.class);
    private static final Duration POLL = Duration.ofSeconds(4);
    private static final Duration RETRY = Duration.ofSeconds(2);
    private static final Duration DETACH_PATIENCE = Duration.ofSeconds(10);

    /** How long a caller waits for a fresh reading before it takes the last one. */
    private static final Duration REFRESH_PATIENCE = Duration.ofMillis(500);

    private static final String REPLACED = "the NVIDIA driver's library has been replaced, so new programs would fail;"
            + " reboot, or run 'gpulease detach', reload the nvidia kernel modules and run 'gpulease attach'";

    private final Driver driver;
    private final Marks marks;
    private final Supplier<Attachment> attachments;
    private final boolean touchesModes;
    private final Executor thread = Threads.serial("driver");
    private final CompletableFuture<Void> settled = new CompletableFuture<>();
    private final List<Consumer<Event>> listeners = new CopyOnWriteArrayList<>();
    private final List<BiConsumer<Gpu, Activity>> pollListeners = new CopyOnWriteArrayList<>();
    private volatile Attachment attachment;
    private volatile Optional<String> fault =
            Optional.of("the NVIDIA driver does not answer; ask the admin to look in dmesg");
    private volatile boolean detached;
    private volatile IntConsumer foundListener = count -> {};

    private volatile CompletableFuture<Void> libraryCheck = Threads.done();

    /** For the driver's thread: whether it has yet to be started, and should be. */
    private boolean starting = true;

    public Hardware(Driver driver, ModeStore modes, Marks marks, Settings settings) {
        this.driver = driver;
        this.touchesModes = settings.computeMode != Settings.ModePolicy.LEAVE;
        this.marks = marks;
        attachments = () -> new Attachment(
                driver,
                modes,
                marks,
                settings.fatalXids.numbers(),
                (gpu, reading) -> announce(new Event.Observed(gpu, reading)));
        attachment = attachments.get();
    }

    /** The listener hears all that is found out about the GPUs, on their lanes, and must not block. */
    public void listen(Consumer<Event> listener) {
        listeners.add(listener);
    }

    private void announce(Event event) {
        listeners.forEach(listener -> listener.accept(event));
    }

    /** The listener hears each GPU's activity once for each time that it is read, and must not block. */
    public void listenToPolls(BiConsumer<Gpu, Activity> listener) {
        pollListeners.add(listener);
    }

    /** Starts the driver, and says how many GPUs it has each time that it has been started. */
    public void start(IntConsumer onFound) {
        foundListener = onFound;
        Threads.whenDone(
                Threads.atMost(Attachment.PATIENCE, Threads.on(thread, this::startDriver)),
                () -> settled.complete(null));
    }

    /** Reads each GPU again and again, for good. */
    public void keepPolling() {
        Threads.every(POLL, () -> {
            // A mode that cannot be stored is reported to the grant that needs it.
            Threads.whenDone(examine(), () -> {});
            if (libraryCheck.isDone()) {
                libraryCheck = CompletableFuture.runAsync(this::checkLibrary, thread);
                Threads.inBackground(libraryCheck);
            }
        });
    }

    /** Our copy of the library goes on working after an upgrade, while every new program fails. */
    private void checkLibrary() {
        boolean replaced = driver.isLibraryReplaced();
        if (attachment.withhold(replaced ? Optional.of(REPLACED) : Optional.empty())) {
            LOG.warn("{}", replaced ? REPLACED : "the NVIDIA driver's library is back");
            attachment.lanes().forEach(lane -> Threads.inBackground(lane.sync(Lane.Depth.PROCESSES)));
        }
    }

    /** Completes when this try is over, however it went. */
    private CompletableFuture<Void> startDriver() {
        if (!starting) {
            return Threads.done();
        }
        int count;
        try {
            count = driver.count();
        } catch (DriverException e) {
            if (!fault.equals(Optional.of(e.getMessage()))) {
                LOG.error("{}; trying again every {} s", e.getMessage(), RETRY.toSeconds());
            }
            fault = Optional.of(e.getMessage());
            Threads.inBackground(Threads.delay(RETRY).thenCompose(elapsed -> Threads.on(thread, this::startDriver)));
            return Threads.done();
        }
        starting = false;
        Attachment next = attachments.get();
        attachment = next;
        announce(new Event.DriverStarted());
        // Reading the links can take seconds. Until then, GPUs are chosen by index.
        return next.attach(count)
                .thenCompose(attached -> Threads.atMost(
                        RETRY,
                        CompletableFuture.supplyAsync(next::topology, thread)
                                .thenAccept(topology -> announce(new Event.Wired(topology)))))
                .thenRun(() -> {
                    foundListener.accept(count);
                    fault = Optional.empty();
                });
    }

    /** Completes once the first try at starting the driver is over, however it went. */
    public CompletableFuture<Void> settled() {
        return settled;
    }

    /** Like {@link #settled}, but fails while the driver cannot be used. */
    public CompletableFuture<Void> usable() {
        return settled.thenRun(() -> fault.ifPresent(text -> {
            throw new Failure(text);
        }));
    }

    public Optional<String> fault() {
        return fault;
    }

    public Numbering numbering() {
        return attachment.numbering();
    }

    /** Reads the GPUs, or finds them hung. Listeners have the results when this completes. */
    public CompletableFuture<Void> read(Collection<Gpu> gpus) {
        return Threads.all(gpus.stream().flatMap(this::laneOf).map(lane -> lane.sync(Lane.Depth.PROCESSES)));
    }

    /** Like {@link #read}, for those who can do with an older reading of a slow GPU, and want its processes' users. */
    public CompletableFuture<Void> refresh(Collection<Gpu> gpus) {
        return gpus.isEmpty()
                ? Threads.done()
                : Threads.atMost(
                        REFRESH_PATIENCE,
                        Threads.all(gpus.stream()
                                .flatMap(this::laneOf)
                                .map(lane -> lane.sync(Lane.Depth.PROCESSES).thenCompose(read -> lane.addUsers()))));
    }

    /** Reads all GPUs, with their defects and activity. */
    public CompletableFuture<Void> examine() {
        return Threads.all(attachment.lanes().stream()
                .map(lane -> lane.sync(Lane.Depth.ALL)
                        .thenRun(() -> pollListeners.forEach(listener -> listener.accept(lane.gpu(), lane.activity())))
                        .thenCompose(told -> lane.addUsers())));
    }

    /** The defect that the GPU showed last, or "". */
    public String defectOf(Gpu gpu) {
        return laneOf(gpu)
                .flatMap(lane -> lane.attached().stream())
                .map(known -> known.reader().defect())
                .collect(joining());
    }

    public CompletableFuture<Void> setMode(Effect.SetMode command) {
        return setMode(command, Lane.Depth.PROCESSES);
    }

    /** For a grant, which has only just read the GPU's processes. */
    public CompletableFuture<Void> setModeOfInspected(Effect.SetMode command) {
        return setMode(command, Lane.Depth.MODE);
    }

    private CompletableFuture<Void> setMode(Effect.SetMode command, Lane.Depth depth) {
        return Threads.all(laneOf(command.gpu()).map(lane -> {
            lane.setGoal(touchesModes ? command : new Effect.SetMode(command.gpu(), Optional.empty()));
            return lane.sync(depth);
        }));
    }

    private Stream<Lane> laneOf(Gpu gpu) {
        return attachment.lanes().stream().filter(lane -> lane.gpu().uuid().equals(gpu.uuid()));
    }

    /**
     * Stops all lanes and unloads the driver.
     *
     * @param check runs once no GPU can be granted any more, and may fail to call the whole thing off
     */
    public CompletableFuture<Void> detach(Supplier<CompletableFuture<Void>> check) {
        if (detached) {
            return Threads.done();
        }
        List<Lane> lanes = List.copyOf(attachment.lanes());
        return inTime(Threads.all(
                        lanes.stream().map(lane -> lane.pause("the driver is detached until 'gpulease attach'"))))
                .thenCompose(paused -> check.get())
                .exceptionallyCompose(thrown -> {
                    lanes.forEach(Lane::unpause);
                    return failedFuture(thrown);
                })
                .thenCompose(checked -> inTime(CompletableFuture.runAsync(
                        () -> {
                            starting = false;
                            detached = true;
                            driver.unload();
                            LOG.info("detached from the driver");
                        },
                        thread)));
    }

    private static CompletableFuture<Void> inTime(CompletableFuture<Void> work) {
        return Threads.atMost(DETACH_PATIENCE, work).thenRun(() -> {
            if (!work.isDone()) {
                throw new Failure("a call to the driver is hung, so it cannot be let go; stop gpuleased, or reboot");
            }
        });
    }

    /** Fails if the driver cannot be used, and then goes on trying. */
    public CompletableFuture<Void> attach() {
        return Threads.on(thread, () -> {
                    if (detached) {
                        detached = false;
                        starting = true;
                    }
                    return startDriver();
                })
                .thenCompose(tried -> usable());
    }

    /** Shuts NVML down if it answers in time, since a process that dies inside a driver call can hang the GPU. */
    public void stop() {
        listeners.clear();
        attachment.lanes().forEach(Lane::stop);
        Threads.atMost(
                        RETRY,
                        CompletableFuture.allOf(CompletableFuture.runAsync(driver::shutDown, thread), marks.stored()))
                .join();
    }
}
