package org.gpulease.monitoring.reports;

import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import org.gpulease.lease.LeaseTable;
import org.gpulease.lease.Request;
import org.gpulease.node.proc.JobControl;
import org.gpulease.server.session.Node;
import org.gpulease.server.session.Relay;
import org.gpulease.server.threads.Threads;

/** Keeps a waiter's place in the queue up to date on its terminal. It does nothing while no such caller waits. */
final class QueuePositions {
    private static final Duration PERIOD = Duration.ofSeconds(1);

    private static final class Follower {
        private final Relay relay;
        private final String terminal;
        private int shown;

        Follower(Relay relay, String terminal) {
            this.relay = relay;
            this.terminal = terminal;
        }

        /** A job that waits for several hosts has a place under another id. */
        boolean made(Request request) {
            return request.manner() == Request.Manner.KEEP_PLACE
                    ? request.arrival().toEpochMilli() == relay.since().toEpochMilli()
                    : request.arrival().equals(relay.since()) && request.id().equals(relay.requestId());
        }
    }

    private final Node node;
    private final Executor thread = Threads.serial("places");
    /** Oldest first. */
    private final Set<Follower> followers = new LinkedHashSet<>();

    private boolean ticking;

    QueuePositions(Node node) {
        this.node = node;
    }

    /** For a caller that has begun to wait, and whose stderr is a terminal. */
    void follow(Relay relay) {
        thread.execute(() -> JobControl.of(relay.process().pid())
                .filter(control -> relay.isTerminal(0) || !control.ignoresInterrupts())
                .ifPresent(control -> add(new Follower(relay, relay.uid() + ":" + control.terminal()))));
    }

    private void add(Follower follower) {
        followers.add(follower);
        Threads.whenDone(follower.relay.gone(), () -> thread.execute(() -> followers.remove(follower)));
        if (!ticking) {
            tick();
        }
    }

    private void tick() {
        ticking = !followers.isEmpty();
        if (ticking) {
            Threads.whenDone(
                    node.conductor()
                            .query(LeaseTable::waiting)
                            .thenAcceptAsync(this::show, thread)
                            .thenCompose(shown -> Threads.delay(PERIOD)),
                    () -> thread.execute(this::tick));
        }
    }

    /** A terminal has one line for this, which goes to its newest waiter while that is in the foreground. */
    private void show(List<Request> waiting) {
        Map<String, Follower> newest = new HashMap<>();
        followers.forEach(follower -> newest.put(follower.terminal, follower));
        Map<Long, List<Follower>> byArrival = newest.values().stream()
                .collect(
                        Collectors.groupingBy(follower -> follower.relay.since().toEpochMilli()));
        Map<Optional<String>, Integer> lengths = new HashMap<>();
        for (Request request : waiting) {
            int place = lengths.merge(request.pool(), 1, Integer::sum);
            for (Follower follower : byArrival.getOrDefault(request.arrival().toEpochMilli(), List.of())) {
                if (follower.made(request) && follower.shown != place && inForeground(follower.relay)) {
                    follower.shown = place;
                    follower.relay.showPlace(place == 1 ? "first in the queue" : "number " + place + " in the queue");
                }
            }
        }
    }

    private static boolean inForeground(Relay relay) {
        return JobControl.of(relay.process().pid())
                .filter(JobControl::inForeground)
                .isPresent();
    }
}
