package org.gpulease.lease.job;

import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A part of the protocol that takes several events to finish. Making a task does nothing; once started, it goes on
 * inside {@link JobTable#apply} whenever one of its steps is done.
 */
interface Task<T> {
    Task<Answer> NOTHING = of(Answer.DONE);

    void start(Consumer<T> whenDone);

    static <T> Task<T> of(T result) {
        return whenDone -> whenDone.accept(result);
    }

    default <U> Task<U> then(Function<T, Task<U>> next) {
        return whenDone -> start(result -> next.apply(result).start(whenDone));
    }

    default <U> Task<U> map(Function<T, U> change) {
        return then(result -> of(change.apply(result)));
    }

    /** Stops at the first problem. Otherwise the answer is the first that has a note. */
    @SafeVarargs
    static Task<Answer> inOrder(Task<Answer>... tasks) {
        Task<Answer> all = NOTHING;
        for (Task<Answer> task : tasks) {
            all = all.then(before ->
                    before.ok() ? task.map(next -> next.ok() && !before.note().isEmpty() ? before : next) : of(before));
        }
        return all;
    }

    /** Starts a task for each host at once, and waits for all. The answers are in the order of the hosts. */
    static Task<Map<String, Answer>> onEach(Collection<String> hosts, Function<String, Task<Answer>> task) {
        return whenDone -> {
            Map<String, Answer> answers = new LinkedHashMap<>();
            hosts.forEach(host -> answers.put(host, Answer.DONE));
            Set<String> awaited = new HashSet<>(hosts);
            if (awaited.isEmpty()) {
                whenDone.accept(answers);
            }
            for (String host : List.copyOf(answers.keySet())) {
                task.apply(host).start(answer -> {
                    answers.put(host, answer);
                    if (awaited.remove(host) && awaited.isEmpty()) {
                        whenDone.accept(answers);
                    }
                });
            }
        };
    }
}
