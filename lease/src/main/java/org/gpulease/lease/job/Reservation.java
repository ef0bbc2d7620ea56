package org.gpulease.server.jobs;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.gpulease.server.core.Threads;
import org.gpulease.server.jobs.Order.Action;

/**
 * One try at a job's GPUs on all of its hosts: gather offers, choose, reserve, confirm. If any host falls short, all let
 * go, so no daemon holds GPUs while it waits for another's.
 */
final class Reservation {
    private static final AtomicLong LAST_STAMP = new AtomicLong();

    private final Hosts hosts;
    private final JobRecord record;
    private final Terms terms;
    private final long stamp;

    Reservation(Hosts hosts, JobRecord record, Terms terms) {
        this.hosts = hosts;
        this.record = record;
        this.terms = terms;
        this.stamp = LAST_STAMP.updateAndGet(
                last -> Math.max(Math.max(last, record.stamp()) + 1, System.currentTimeMillis() * 1000));
    }

    /** The offers of the hosts that have a count. */
    CompletableFuture<Map<String, Answer>> offers(Map<String, Integer> counts) {
        Map<String, Answer> offers = new ConcurrentHashMap<>();
        return Threads.all(counts.entrySet().stream()
                        .map(count -> hosts.send(
                                        order(Action.OFFER, count.getKey(), count.getValue(), List.of()), record.host())
                                .thenAccept(offer -> offers.put(count.getKey(), offer))))
                .thenApply(all -> offers);
    }

    /**
     * Holds the GPUs everywhere, or fails with nothing held.
     *
     * @param publish writes $PBS_GPUFILE
     */
    CompletableFuture<Void> take(Map<String, List<Integer>> indices, Supplier<CompletableFuture<Void>> publish) {
        // Jobs that want the same hosts meet at the same one first, so one of them gets through.
        List<String> sorted = terms.sharers().stream().sorted().toList();
        Function<String, CompletableFuture<Answer>> reserve = host ->
                hosts.send(order(Action.RESERVE, host, 0, indices.getOrDefault(host, List.of())), record.host());
        return reserve.apply(sorted.get(0))
                .thenCompose(first -> Threads.all(sorted.stream().skip(1).map(reserve)))
                .thenCompose(reserved -> send(Action.CONFIRM, sisters()))
                .thenCompose(confirmed -> publish.get())
                // The mother superior's variables come last, and so mean that every host has its own.
                .thenCompose(
                        published -> send(Action.CONFIRM, Stream.of(record.run().motherSuperior())))
                .exceptionallyCompose(thrown -> Threads.atMost(Duration.ofSeconds(2), letGo(Action.RELEASE))
                        .thenCompose(released -> failedFuture(thrown)));
    }

    CompletableFuture<Void> changeMode() {
        return send(Action.MODE, terms.sharers().stream());
    }

    /** Sends RELEASE or END to all. A host that stays out of reach lets go by itself, when the job leaves it. */
    CompletableFuture<List<String>> letGo(Action action) {
        List<String> notes = new CopyOnWriteArrayList<>();
        return Threads.all(terms.sharers().stream()
                        .map(host -> hosts.insist(order(action, host, 0, List.of()), record.host())
                                .thenAccept(answer -> {
                                    if (!answer.note().isEmpty()) {
                                        notes.add(host + " " + answer.note());
                                    }
                                })))
                .thenApply(all -> notes);
    }

    private Stream<String> sisters() {
        return terms.sharers().stream().filter(host -> !host.equals(record.run().motherSuperior()));
    }

    private CompletableFuture<Void> send(Action action, Stream<String> to) {
        return Threads.all(to.map(host -> hosts.send(order(action, host, 0, List.of()), record.host())));
    }

    private Order order(Action action, String host, int count, List<Integer> indices) {
        return new Order(Order.VERSION, action, record.run(), host, stamp, terms, count, indices);
    }
}
