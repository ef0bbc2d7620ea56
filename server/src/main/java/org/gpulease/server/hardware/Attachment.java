package org.gpulease.server.hardware;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.gpulease.api.Numbering;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Reading;
import org.gpulease.lease.Topology;
import org.gpulease.node.gpu.Device;
import org.gpulease.node.gpu.Driver;
import org.gpulease.node.gpu.DriverException;
import org.gpulease.server.store.Marks;
import org.gpulease.server.store.ModeStore;
import org.gpulease.server.threads.Threads;

/** The lanes of one start of the driver: one for each GPU, and one for each MIG instance that a GPU turns out to have. */
final class Attachment {
    /** Attaching takes up to 3 s a GPU, and the driver may do one at a time. */
    static final Duration PATIENCE = Duration.ofSeconds(30);

    private static final Duration PATIENCE_AFTER_ONE = Duration.ofSeconds(5);

    private final Driver driver;
    private final ModeStore modes;
    private final Marks marks;
    private final Set<Integer> fatalXids;
    private final BiConsumer<Gpu, Reading> listener;
    private final List<Lane> lanes = new CopyOnWriteArrayList<>();
    private final Queue<CompletableFuture<Void>> instancesAttaching = new ConcurrentLinkedQueue<>();
    private volatile boolean anySplit;
    private volatile Optional<String> withheld = Optional.empty();

    Attachment(Driver driver, ModeStore modes, Marks marks, Set<Integer> fatalXids, BiConsumer<Gpu, Reading> listener) {
        this.driver = driver;
        this.modes = modes;
        this.marks = marks;
        this.fatalXids = fatalXids;
        this.listener = listener;
    }

    List<Lane> lanes() {
        return lanes;
    }

    /** Sets all GPUs aside from their next reading on, or with no reason stops that. Gives whether that is a change. */
    boolean withhold(Optional<String> reason) {
        boolean changed = !reason.equals(withheld);
        withheld = reason;
        return changed;
    }

    /** Completes when all GPUs are attached, or one that hangs has held up the others long enough. */
    CompletableFuture<Void> attach(int count) {
        List<Lane> whole = IntStream.range(0, count)
                .mapToObj(index -> new Lane(index, () -> open(index), listener))
                .toList();
        lanes.addAll(whole);
        List<CompletableFuture<Void>> attaching =
                whole.stream().map(Lane::attach).toList();
        CompletableFuture<Void> attached = Threads.atMost(
                PATIENCE, Threads.all(attaching.stream()).thenCompose(all -> Threads.all(instancesAttaching.stream())));
        var progress = new AtomicInteger();
        attaching.forEach(one -> Threads.whenDone(one, () -> {
            int seen = progress.incrementAndGet();
            Threads.unlessDoneIn(PATIENCE_AFTER_ONE, attached, () -> {
                if (progress.get() == seen) {
                    attached.complete(null);
                }
            });
        }));
        return attached;
    }

    private Lane.Attached open(int index) throws DriverException {
        Device device = driver.open(index);
        Optional<List<Device>> instances = device.instances();
        anySplit |= instances.isPresent();
        for (Device instance : instances.orElse(List.of())) {
            var lane = new Lane(
                    instance.gpu().index(), () -> attached(instance, Optional.of(device.gpu()), false), listener);
            lanes.add(lane);
            instancesAttaching.add(lane.attach());
        }
        return attached(device, Optional.empty(), instances.isPresent());
    }

    private Lane.Attached attached(Device device, Optional<Gpu> parent, boolean split) {
        return new Lane.Attached(
                device,
                new ModeKeeper(device, modes),
                new GpuReader(device, parent, split, marks, fatalXids, () -> withheld));
    }

    /** May block for ever. */
    Topology topology() {
        return driver.topology(lanes.stream()
                .filter(Lane::answers)
                .flatMap(lane -> lane.attached().stream())
                .map(Lane.Attached::device)
                .toList());
    }

    /** On a node with any MIG instance, CUDA's numbers are not NVML's indices. */
    Numbering numbering() {
        return new Numbering(
                lanes.size(),
                anySplit ? 0 : (int) lanes.stream().takeWhile(Lane::answers).count());
    }
}
