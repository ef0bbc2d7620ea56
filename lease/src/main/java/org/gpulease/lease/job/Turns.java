package org.gpulease.lease.job;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.function.Supplier;

/** Runs the tasks of one job one at a time, in order, while other jobs go on. */
final class Turns {
    private final Steps steps;

    /** By job id. The first of each queue is under way. */
    private final Map<String, Queue<Runnable>> queues = new HashMap<>();

    Turns(Steps steps) {
        this.steps = steps;
    }

    /** The task is made only when its turn has come, so it sees all that earlier ones did. */
    <T> Task<T> take(String jobId, Supplier<Task<T>> task) {
        return whenDone -> {
            Queue<Runnable> queue = queues.computeIfAbsent(jobId, id -> new ArrayDeque<>());
            queue.add(() -> task.get().start(result -> {
                queue.remove();
                if (queue.isEmpty()) {
                    queues.remove(jobId);
                } else {
                    steps.defer(queue.element());
                }
                whenDone.accept(result);
            }));
            if (queue.size() == 1) {
                steps.defer(queue.element());
            }
        };
    }
}
