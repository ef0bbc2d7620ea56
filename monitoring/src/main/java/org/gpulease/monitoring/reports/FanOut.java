package org.gpulease.monitoring.reports;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.gpulease.api.ClusterReport.Silence;
import org.gpulease.api.Text;
import org.gpulease.server.threads.Threads;

/** Puts one question to many hosts. A few at a time while they answer quickly, and none waits for a silent one. */
final class FanOut<T> {
    private static final int LANES = 16;
    /** After this a host keeps its thread until its time-out, and its lane goes on to the next. */
    private static final Duration QUICK = Duration.ofMillis(50);

    /** Each host is in one of the two, in the order in which they were given. */
    record Round<T>(Map<String, T> answers, List<Silence> silences) {}

    private final List<String> hosts;
    private final Function<String, CompletableFuture<T>> ask;
    private final Executor thread;
    private final List<CompletableFuture<T>> asked = new ArrayList<>();
    private final CompletableFuture<Void> allAsked = new CompletableFuture<>();

    private FanOut(List<String> hosts, Function<String, CompletableFuture<T>> ask, Executor thread) {
        this.hosts = hosts;
        this.ask = ask;
        this.thread = thread;
    }

    /**
     * Never fails.
     *
     * @param ask does not block, and its future ends in good time
     * @param thread runs one task at a time
     */
    static <T> CompletableFuture<Round<T>> of(
            List<String> hosts, Function<String, CompletableFuture<T>> ask, Executor thread) {
        var fanOut = new FanOut<>(hosts, ask, thread);
        for (int lane = 0; lane < LANES; lane++) {
            thread.execute(fanOut::askNext);
        }
        return fanOut.allAsked
                .thenCompose(all -> Threads.all(fanOut.asked.stream()))
                .handleAsync((done, someFailed) -> fanOut.result(), thread);
    }

    private void askNext() {
        if (asked.size() < hosts.size()) {
            CompletableFuture<T> answer =
                    completedFuture(hosts.get(asked.size())).thenCompose(ask);
            asked.add(answer);
            Threads.whenDone(Threads.atMost(QUICK, answer), () -> thread.execute(this::askNext));
        }
        if (asked.size() == hosts.size()) {
            allAsked.complete(null);
        }
    }

    private Round<T> result() {
        var result = new Round<T>(new LinkedHashMap<>(), new ArrayList<>());
        for (int at = 0; at < hosts.size(); at++) {
            try {
                result.answers().put(hosts.get(at), asked.get(at).join());
            } catch (CompletionException thrown) {
                String reason = Threads.explain(thrown);
                result.silences().add(new Silence(Text.printable(hosts.get(at)), Text.printable(reason)));
            }
        }
        return result;
    }
}
