package org.gpulease.lease.job;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Turns steps into effects, and remembers which task waits for each. */
final class Steps {
    private final Consumer<JobEffect> effects;
    private final Map<Long, Consumer<Answer>> awaited = new HashMap<>();
    private final Queue<Runnable> deferred = new ArrayDeque<>();
    private long lastId;
    private Instant now = Instant.EPOCH;

    Steps(Consumer<JobEffect> effects) {
        this.effects = effects;
    }

    Task<Answer> perform(JobStep step) {
        return whenDone -> begin(step, whenDone);
    }

    private long begin(JobStep step, Consumer<Answer> whenDone) {
        awaited.put(++lastId, whenDone);
        effects.accept(new JobEffect.Perform(lastId, step));
        return lastId;
    }

    void done(long id, Answer answer) {
        Optional.ofNullable(awaited.remove(id)).ifPresent(whenDone -> whenDone.accept(answer));
    }

    void after(Duration time, Runnable action) {
        begin(new JobStep.Sleep(time), elapsed -> action.run());
    }

    /** Tells whether the time has passed, however the clock is set meanwhile. */
    BooleanSupplier deadline(Duration time) {
        long id = begin(new JobStep.Sleep(time), elapsed -> {});
        return () -> !awaited.containsKey(id);
    }

    /** Waits for the task no longer than this. The task itself goes on. */
    Task<Answer> atMost(Duration time, Task<?> task) {
        return whenDone -> {
            long id = begin(new JobStep.Sleep(time), whenDone);
            task.start(result -> done(id, Answer.DONE));
        };
    }

    /** Runs it before this event's effects are given out, but not from here, so that a long queue needs no deep stack. */
    void defer(Runnable action) {
        deferred.add(action);
    }

    void runDeferred() {
        while (!deferred.isEmpty()) {
            deferred.remove().run();
        }
    }

    void setTime(Instant time) {
        now = time;
    }

    long nowMillis() {
        return now.toEpochMilli();
    }
}
