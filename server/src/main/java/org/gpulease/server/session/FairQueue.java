package org.gpulease.server.session;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executor;

/** Runs users' tasks in turn on a few threads, so that a flood from one delays another by a task or two. */
final class FairQueue {
    private final Executor workers;

    /** The user whose turn is next comes first. */
    private final Map<Integer, Deque<Runnable>> waiting = new LinkedHashMap<>();

    FairQueue(Executor workers) {
        this.workers = workers;
    }

    Executor of(int uid) {
        return task -> {
            synchronized (this) {
                waiting.computeIfAbsent(uid, unused -> new ArrayDeque<>()).add(task);
            }
            workers.execute(() -> next().run());
        };
    }

    private synchronized Runnable next() {
        Integer uid = waiting.keySet().iterator().next();
        Deque<Runnable> tasks = requireNonNull(waiting.remove(uid));
        if (tasks.size() > 1) {
            waiting.put(uid, tasks);
        }
        return tasks.remove();
    }
}
