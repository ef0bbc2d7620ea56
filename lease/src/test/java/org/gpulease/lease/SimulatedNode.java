package org.gpulease.lease;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.gpulease.lease.Holdings.Kind;
import org.gpulease.lease.Request.Manner;

/**
 * All that surrounds a lease table: callers, a disk, and GPUs whose lanes each run at their own pace. It checks the
 * promises against what callers were told, never against the table's own books.
 */
final class SimulatedNode {
    private final Random random;
    private final List<Gpu> gpus;
    private final Map<Gpu, ComputeMode> original = new HashMap<>();
    private final Map<Gpu, ComputeMode> actual = new HashMap<>();
    private final Map<Gpu, ComputeMode> savedOnDisk = new HashMap<>();
    private final Map<String, Lease> disk = new LinkedHashMap<>();

    /** Processes without a lease, and the GPUs that had one at their last reading. */
    private final Set<Gpu> intruded = new HashSet<>();

    private final Map<String, Request> asking = new LinkedHashMap<>();
    private final Map<String, Holdings> holdings = new HashMap<>();
    private final Map<String, Lease> held = new LinkedHashMap<>();

    /** Every pool that a lease was ever beneath. */
    private final Map<String, Set<String>> enclosing = new HashMap<>();

    /** The leases that a listener has heard of: granted, or recovered from the disk. */
    private final Set<String> announced = new HashSet<>();

    private final Map<Object, Deque<Runnable>> lanes = new LinkedHashMap<>();
    private LeaseTable table;
    private long serial;
    private boolean diskFull;
    int grants;

    SimulatedNode(long seed, int gpuCount) {
        random = new Random(seed);
        gpus = IntStream.range(0, gpuCount).mapToObj(Fixtures::gpu).toList();
        gpus.forEach(
                gpu -> original.put(gpu, random.nextBoolean() ? ComputeMode.DEFAULT : ComputeMode.EXCLUSIVE_PROCESS));
        actual.putAll(original);
        restart();
    }

    void act() {
        int dice = random.nextInt(100);
        if (dice < 12) {
            ask();
        } else if (dice < 20) {
            pick(held.keySet()).ifPresent(this::exit);
        } else if (dice < 22) {
            pick(asking.keySet()).ifPresent(this::exit);
        } else if (dice < 24) {
            pick(asking.keySet()).ifPresent(id -> apply(new Event.TimedOut(id)));
        } else if (dice < 26) {
            restart();
        } else if (dice < 29) {
            intrudeOrLeave(pick(gpus).orElseThrow());
        } else if (dice < 31) {
            diskFull = random.nextInt(4) == 0;
        } else {
            progress();
        }
    }

    private void ask() {
        String kind = pick(List.of("job", "job", "shell", "shell", "shell", "shell", "shared", "capped"))
                .orElseThrow();
        String id = kind + ++serial;
        // Only the node has quotas, and a shared lease is no pool.
        Optional<String> pool = random.nextInt(3) == 0 && !kind.equals("capped")
                ? pick(held.keySet()).filter(other -> !other.startsWith("shared"))
                : Optional.empty();
        Manner manner = List.of(
                        Manner.WAIT,
                        Manner.WAIT,
                        Manner.WAIT,
                        Manner.NO_WAIT,
                        pool.isEmpty() && kind.equals("job") ? Manner.STARTING_JOB : Manner.WAIT)
                .get(random.nextInt(5));
        GpuFilter filter = random.nextInt(4) == 0 ? Fixtures.model("a100") : GpuFilter.ANY;
        asking.put(
                id,
                Fixtures.request(id, 1 + random.nextInt(kind.equals("capped") ? 2 : 3), filter, manner, pool, serial));
        enclosing.put(id, new HashSet<>(pool.map(enclosing::get).orElse(Set.of())));
        pool.ifPresent(enclosing.get(id)::add);
        List<String> own =
                pick(held.keySet())
                        .filter(other ->
                                random.nextInt(3) == 0 && !enclosing.get(id).contains(other))
                        .stream()
                        .toList();
        holdings.put(
                id,
                Fixtures.holdings(
                        pick(List.of(Kind.SPENT, Kind.IDLE, Kind.DOUBTFUL, Kind.KEPT, Kind.KEPT))
                                .orElseThrow(),
                        own));
        // Its shell has done with what it offers for reuse.
        holdings.get(id).ids(Kind.SPENT, Kind.IDLE, Kind.DOUBTFUL).forEach(held::remove);
        apply(new Event.Requested(asking.get(id), holdings.get(id)));
    }

    private void exit(String id) {
        asking.remove(id);
        held.remove(id);
        apply(new Event.Ended(id));
    }

    /** No allocator can see a process that arrives after a grant's reading, so these keep to unreserved GPUs. */
    private void intrudeOrLeave(Gpu gpu) {
        if (intruded.remove(gpu)) {
            lane(gpu).add(() -> read(gpu));
        } else if (table.gpus().get(gpu.index()).leases().isEmpty()
                && disk.values().stream().noneMatch(lease -> lease.holds(gpu.uuid()))) {
            intruded.add(gpu);
        }
    }

    /** kill -9: whatever was not yet done is lost. Then callers ask again, and dead owners are noticed. */
    private void restart() {
        lanes.clear();
        table = new LeaseTable();
        List<String> stored = List.copyOf(disk.keySet());
        assertThat(stored).as("no lease is lost").containsAll(held.keySet());
        announced.clear();
        announced.addAll(stored);
        apply(new Event.Recovered(List.copyOf(disk.values())));
        stored.stream()
                .filter(id -> !held.containsKey(id) && !asking.containsKey(id))
                .forEach(id -> apply(new Event.Ended(id)));
        gpus.forEach(this::read);
        List.copyOf(asking.values())
                .forEach(request -> apply(new Event.Requested(request, holdings.get(request.id()))));
    }

    private boolean progress() {
        Optional<Deque<Runnable>> lane =
                pick(lanes.values().stream().filter(tasks -> !tasks.isEmpty()).toList());
        lane.ifPresent(tasks -> tasks.remove().run());
        return lane.isPresent();
    }

    /** Lets all work end, and checks that nobody is left waiting and nothing is left held. */
    void windDown() {
        diskFull = false;
        intruded.clear();
        gpus.forEach(gpu -> lane(gpu).add(() -> read(gpu)));
        while (true) {
            if (!progress()) {
                // A shell that waits cannot end, so the leases that it has yet to use stay.
                Optional<String> ending = pick(table.leases().stream()
                        .map(Lease::id)
                        .filter(id -> asking.keySet().stream()
                                .noneMatch(waiter ->
                                        holdings.get(waiter).ids(Kind.KEPT).contains(id)
                                                && asking.get(waiter)
                                                        .pool()
                                                        .equals(table.lease(id)
                                                                .orElseThrow()
                                                                .pool())))
                        .toList());
                if (ending.isEmpty()) {
                    break;
                }
                exit(ending.get());
            }
        }
        assertThat(asking).as("every request is answered").isEmpty();
        assertThat(disk).isEmpty();
        assertThat(savedOnDisk).isEmpty();
        assertThat(actual).as("modes are what they were").isEqualTo(original);
        assertThat(table.gpus()).allMatch(status -> status.state() == GpuStatus.State.FREE);
    }

    private void apply(Event event) {
        table.apply(event, Instant.EPOCH).forEach(this::carryOut);
        if (event instanceof Event.Observed observed) {
            assertThat(table.status(observed).leases())
                    .as("listeners see granted leases only")
                    .allMatch(lease -> announced.contains(lease.id()));
        }
    }

    private void carryOut(Effect effect) {
        if (effect instanceof Effect.Inspect inspect) {
            onLanes(inspect, inspect.gpus(), gpu -> gpu, this::read);
        } else if (effect instanceof Effect.SetModes set) {
            onLanes(set, set.modes(), Effect.SetMode::gpu, this::setMode);
        } else if (effect instanceof Effect.SetMode set) {
            lane(set.gpu()).add(() -> setMode(set));
        } else if (effect instanceof Effect.Store store) {
            lane("store").add(() -> {
                if (!diskFull) {
                    disk.put(store.lease().id(), store.lease());
                }
                apply(diskFull ? new Event.StepFailed(store.attempt(), "full") : new Event.StepDone(store.attempt()));
            });
        } else if (effect instanceof Effect.Update update) {
            lane("store").add(() -> disk.put(update.lease().id(), update.lease()));
        } else if (effect instanceof Effect.Forget forget) {
            assertThat(forget.granted())
                    .as("listeners hear the end of just the leases that they know")
                    .isEqualTo(announced.remove(forget.lease().id()));
            lane("store").add(() -> disk.remove(forget.lease().id()));
        } else if (effect instanceof Effect.Granted granted) {
            announced.add(granted.lease().id());
            check(granted.lease(), asking.remove(granted.lease().id()));
        } else if (effect instanceof Effect.Refused refused) {
            String id = refused.refusal().obstacles().request().id();
            asking.remove(id);
            assertThat(table.gpus())
                    .as("a refused request holds nothing")
                    .noneMatch(gpu ->
                            gpu.leases().stream().anyMatch(lease -> lease.id().equals(id)));
        }
    }

    private void check(Lease lease, Request request) {
        grants++;
        assertThat(lease.gpus())
                .as("all or nothing")
                .hasSize(request.count())
                .doesNotHaveDuplicates()
                .allMatch(request.filter()::matches);
        assertThat(lease.gpus()).as("no foreign process").noneMatch(intruded::contains);
        assertThat(disk).as("stored before it is told").containsKey(lease.id());
        assertThat(lease.gpus())
                .allMatch(gpu -> actual.get(gpu) == request.mode().orElseThrow());
        request.pool().map(held::get).ifPresent(pool -> assertThat(pool.gpus()).containsAll(lease.gpus()));
        for (Lease other : held.values()) {
            if (!enclosing.get(lease.id()).contains(other.id())
                    && !(lease.tenure().shared() && other.tenure().shared())) {
                assertThat(lease.gpus())
                        .as("one holder: %s and %s", lease.id(), other.id())
                        .doesNotContainAnyElementsOf(other.gpus());
            }
        }
        held.put(lease.id(), lease);
        assertThat(held.values().stream()
                        .filter(one -> one.user().equals("bob"))
                        .mapToInt(one -> one.gpus().size())
                        .sum())
                .as("the quota")
                .isLessThanOrEqualTo(2);
    }

    private <T> void onLanes(Effect.Step step, List<T> items, Function<T, Gpu> gpuOf, Consumer<T> work) {
        var left = new AtomicInteger(items.size());
        items.forEach(item -> lane(gpuOf.apply(item)).add(() -> {
            work.accept(item);
            if (left.decrementAndGet() == 0) {
                apply(new Event.StepDone(step.attempt()));
            }
        }));
    }

    private void setMode(Effect.SetMode set) {
        Gpu gpu = set.gpu();
        if (set.mode().isPresent()) {
            savedOnDisk.putIfAbsent(gpu, actual.get(gpu));
            actual.put(gpu, set.mode().get());
        } else if (savedOnDisk.containsKey(gpu)) {
            actual.put(gpu, savedOnDisk.remove(gpu));
        }
    }

    private void read(Gpu gpu) {
        apply(new Event.Observed(
                gpu, new Reading.Working(actual.get(gpu), intruded.contains(gpu) ? List.of(4711) : List.of())));
    }

    private Deque<Runnable> lane(Object key) {
        return lanes.computeIfAbsent(key, unused -> new ArrayDeque<>());
    }

    private <T> Optional<T> pick(Collection<T> items) {
        return items.isEmpty()
                ? Optional.empty()
                : items.stream().skip(random.nextInt(items.size())).findFirst();
    }
}
