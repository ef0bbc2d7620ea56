package org.gpulease.server.core;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpulease.api.FileWork;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Effect;
import org.gpulease.lease.Event;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Holdings;
import org.gpulease.lease.Lease;
import org.gpulease.lease.LeaseTable;
import org.gpulease.lease.Request;
import org.gpulease.server.hardware.Hardware;
import org.gpulease.server.store.LeaseStore;
import org.gpulease.server.threads.Threads;

/** The one thread that owns the lease table. It never blocks: other threads carry out effects and send back events. */
public final class Conductor {

    /** Hears, on the conductor's thread, of what the table did. */
    public interface Listener {
        /** A stored lease, as the daemon starts. */
        default void recovered(Lease lease) {
            granted(lease);
        }

        /** A grant has begun. It goes on when the future completes, and so after any event that was posted by then. */
        default CompletableFuture<Void> inspecting(Request request) {
            return Threads.done();
        }

        /** Comes before the caller is answered. */
        default void granted(Lease lease) {}

        /** Its owner or its mode has changed. */
        default void updated(Lease lease) {}

        default void ended(Lease lease) {}

        default void observed(GpuStatus status) {}

        default void applied(LeaseTable table) {}
    }

    /**
     * A caller that awaits an answer.
     *
     * @param repeats whether the lease was there before it asked, when an earlier answer may have reached its user
     */
    private record Asker(CompletableFuture<Lease> answer, Consumer<String> onWait, boolean repeats) {}

    private final LeaseTable table = new LeaseTable();
    private final Executor thread = Threads.serial("conductor");
    private final Executor storeThread = Threads.serial("store");
    private final Map<String, Asker> askers = new HashMap<>();
    private final List<Listener> listeners = new CopyOnWriteArrayList<>();
    private final LeaseStore store;
    private final Hardware hardware;
    private final Explain explain;
    private final SteadyClock clock;
    private final ContestedPolls contested;

    public Conductor(LeaseStore store, Hardware hardware, Explain explain, SteadyClock clock) {
        this.clock = clock;
        this.store = store;
        this.hardware = hardware;
        this.explain = explain;
        contested = new ContestedPolls(hardware::refresh, Threads::delay, thread);
    }

    public void listen(Listener listener) {
        listeners.add(listener);
    }

    public void post(Event event) {
        thread.execute(() -> Threads.inBackground(handle(event)));
    }

    /** Completes when the store and the GPUs have followed the event. */
    public CompletableFuture<Void> apply(Event event) {
        var done = new CompletableFuture<Void>();
        thread.execute(() -> {
            CompletableFuture<Void> effects = handle(event);
            Threads.inBackground(effects);
            Threads.whenDone(effects, () -> done.complete(null));
        });
        return done;
    }

    public <T> CompletableFuture<T> query(Function<LeaseTable, T> question) {
        return CompletableFuture.supplyAsync(() -> question.apply(table), thread);
    }

    /**
     * Asks for a lease.
     *
     * @param gone completes if the caller leaves, which withdraws the request and cancels the future
     * @param onWait hears once what it waits for, if it has to
     */
    public CompletableFuture<Lease> request(
            Request request, Holdings holdings, CompletableFuture<?> gone, Consumer<String> onWait) {
        var answer = new CompletableFuture<Lease>();
        thread.execute(() -> {
            // A relay that lost its connection asks again with the same id, and that request may have overtaken this.
            if (gone.isDone()) {
                answer.cancel(false);
                return;
            }
            var asker = new Asker(answer, onWait, table.lease(request.id()).isPresent());
            Optional.ofNullable(askers.put(request.id(), asker))
                    .ifPresent(earlier -> earlier.answer().cancel(false));
            Threads.inBackground(handle(new Event.Requested(request, holdings)));
            Threads.whenDone(gone, () -> thread.execute(() -> withdraw(request.id(), asker)));
        });
        return answer;
    }

    private void withdraw(String id, Asker asker) {
        if (askers.remove(id, asker)) {
            asker.answer().cancel(false);
            if (!asker.repeats()) {
                Threads.inBackground(handle(new Event.Ended(id)));
            }
        }
    }

    /** Enters and stores a lease whose owner already uses its GPUs. Gives false if one of them has a lease. */
    public CompletableFuture<Boolean> keep(Lease lease) {
        return query(table -> {
            if (lease.among(table.gpus()).stream()
                    .anyMatch(status -> !status.leases().isEmpty())) {
                return false;
            }
            listeners.forEach(listener -> listener.granted(lease));
            Threads.inBackground(handle(new Event.Recovered(List.of(lease))));
            Threads.inBackground(handle(new Event.OwnerChanged(lease.id(), lease.owner())));
            return true;
        });
    }

    /** Changes a lease's mode, and fails if its GPUs do not follow. */
    public CompletableFuture<Void> changeMode(Lease lease, ComputeMode mode) {
        return apply(new Event.ModeChanged(lease.id(), mode))
                .thenCompose(done -> query(LeaseTable::gpus))
                .thenAccept(gpus -> {
                    List<Gpu> unchanged = lease.among(gpus).stream()
                            .filter(status -> !status.mode().equals(Optional.of(mode)))
                            .map(GpuStatus::gpu)
                            .toList();
                    if (!unchanged.isEmpty()) {
                        throw explain.modeUnchanged(unchanged, mode);
                    }
                });
    }

    private CompletableFuture<Void> handle(Event event) {
        List<CompletableFuture<Void>> work = new ArrayList<>();
        List<Effect> effects = table.apply(event, clock.now());
        for (Effect effect : effects) {
            work.add(carryOut(effect));
        }
        if (event instanceof Event.Observed observed) {
            GpuStatus status = table.status(observed);
            listeners.forEach(listener -> listener.observed(status));
        }
        // Listeners need not hear of a grant that only goes on to its next step.
        if (!(event instanceof Event.StepDone
                && effects.size() == 1
                && effects.get(0) instanceof Effect.Step step
                && !(step instanceof Effect.Inspect))) {
            listeners.forEach(listener -> listener.applied(table));
            contested.follow(table.contested());
        }
        return Threads.all(work.stream());
    }

    private CompletableFuture<Void> carryOut(Effect effect) {
        if (effect instanceof Effect.Inspect inspect) {
            return answer(
                    inspect,
                    Threads.all(Stream.concat(
                            Stream.of(hardware.read(inspect.gpus())),
                            listeners.stream().map(listener -> listener.inspecting(inspect.request())))));
        } else if (effect instanceof Effect.Store toStore) {
            return answer(toStore, onStore("store the lease", () -> store.save(toStore.lease())));
        } else if (effect instanceof Effect.SetModes set) {
            return answer(set, Threads.all(set.modes().stream().map(hardware::setModeOfInspected)));
        } else if (effect instanceof Effect.SetMode set) {
            return hardware.setMode(set);
        } else if (effect instanceof Effect.Update update) {
            listeners.forEach(listener -> listener.updated(update.lease()));
            return onStore("update a lease file", () -> store.save(update.lease()));
        } else if (effect instanceof Effect.Forget forget) {
            if (forget.granted()) {
                listeners.forEach(listener -> listener.ended(forget.lease()));
            }
            return onStore("delete a lease file", () -> store.delete(forget.lease()));
        } else if (effect instanceof Effect.Granted granted) {
            listeners.forEach(listener -> listener.granted(granted.lease()));
            dismiss(granted.lease().id()).ifPresent(asker -> asker.answer().complete(granted.lease()));

        } else if (effect instanceof Effect.Waiting waiting) {
            Optional.ofNullable(askers.get(waiting.obstacles().request().id()))
                    .ifPresent(asker -> asker.onWait().accept(explain.waiting(waiting.obstacles())));
        } else if (effect instanceof Effect.Refused refused) {
            dismiss(refused.refusal().obstacles().request().id())
                    .ifPresent(asker -> asker.answer().completeExceptionally(explain.failure(refused.refusal())));
        }
        return Threads.done();
    }

    private Optional<Asker> dismiss(String id) {
        return Optional.ofNullable(askers.remove(id));
    }

    private CompletableFuture<Void> answer(Effect.Step step, CompletableFuture<Void> work) {
        return work.handle((done, thrown) -> {
            post(
                    thrown == null
                            ? new Event.StepDone(step.attempt())
                            : new Event.StepFailed(step.attempt(), Threads.explain(thrown)));
            return null;
        });
    }

    private CompletableFuture<Void> onStore(String purpose, FileWork work) {
        return CompletableFuture.runAsync(() -> FileWork.attempt(purpose, work), storeThread);
    }
}
