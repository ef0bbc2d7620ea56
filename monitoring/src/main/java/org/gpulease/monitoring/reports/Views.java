package org.gpulease.monitoring.reports;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.Cluster;
import org.gpulease.api.ClusterReport;
import org.gpulease.api.NodeReport;
import org.gpulease.api.NodeStatus;
import org.gpulease.api.Text;
import org.gpulease.monitoring.history.Day;
import org.gpulease.peer.Message;
import org.gpulease.server.session.Node;
import org.gpulease.server.session.Relay;
import org.gpulease.server.threads.Threads;
import org.gpulease.server.threads.UserTally;

/** What the daemon shows of its node and of the cluster: to callers, to the page and to other daemons. */
public final class Views {
    /** How many of a node's waiters, and of each GPU's leases, other daemons are told of. */
    private static final int MOST_FOR_PEERS = 5;

    private static final int MOST_ON_PAGE = 20;
    /** One daemon puts no question to a host more often than this, whatever its users do. */
    private static final Duration REST = Duration.ofSeconds(1);
    /** A large cluster's answer takes megabytes until its caller has read it. */
    private static final int MOST_CALLS_PER_USER = 16;

    private final Node node;
    private final Supplier<CompletableFuture<Day>> history;
    private final QueuePositions places;
    private final Executor thread = Threads.serial("views");
    /** A thread of its own, so that formatting for many callers does not make hosts seem slow. */
    private final Executor callersThread = Threads.serial("nodes");

    private final UserTally calls = new UserTally(
            new UserTally.Bounds(1, MOST_CALLS_PER_USER, 4 * MOST_CALLS_PER_USER),
            "you have " + MOST_CALLS_PER_USER + " calls of 'gpulease nodes' under way; let them end first");
    private final SingleFlight<ClusterReport> cluster;
    private final SingleFlight<Day> clusterDay;

    public Views(Node node, List<BatchSystem> systems, Supplier<CompletableFuture<Day>> history) {
        this.node = node;
        this.history = history;
        places = new QueuePositions(node);
        var peers = new ClusterQuery(node, systems, thread);
        var status = new ClusterQuery.Question<>(
                new Message.GetStatus(), NodeReport.class, this::statusForPeers, NodeReport::node);
        var day = new ClusterQuery.Question<>(new Message.GetDay(), Day.class, this::dayForPeers, Day::node);
        cluster = new SingleFlight<>(() -> peers.askAll(status).thenApplyAsync(Views::gathered, thread), REST);
        clusterDay = new SingleFlight<>(
                () -> peers.askAll(day)
                        .thenCombineAsync(nodeDay(), (replies, own) -> own.across(replies.answers()), thread),
                REST);
    }

    /** This node's report for another daemon, from the last readings. */
    public CompletableFuture<NodeReport> statusForPeers() {
        return report(MOST_FOR_PEERS);
    }

    public CompletableFuture<Day> dayForPeers() {
        return nodeDay().thenApplyAsync(Day::summed, thread);
    }

    /** Also shows the caller its place in the queue, should it come to wait. */
    public Cluster seenBy(Relay relay) {
        if (relay.isTerminal(2)) {
            Threads.whenDone(relay.waits(), () -> places.follow(relay));
        }
        return new Cluster() {
            @Override
            public NodeReport report(NodeStatus status) {
                return new NodeReporter(node.clock().now()).of(status, Integer.MAX_VALUE);
            }

            @Override
            public CompletableFuture<ClusterReport> allNodes() {
                calls.takeUntil(relay.uid(), 1, relay.gone());
                return cluster().thenApplyAsync(report -> report, callersThread);
            }
        };
    }

    public CompletableFuture<NodeReport> node() {
        return report(MOST_ON_PAGE);
    }

    public CompletableFuture<Day> nodeDay() {
        return history.get();
    }

    public CompletableFuture<ClusterReport> cluster() {
        return cluster.next();
    }

    public CompletableFuture<Day> clusterDay() {
        return clusterDay.next();
    }

    private CompletableFuture<NodeReport> report(int most) {
        return node.lastKnown()
                .thenApplyAsync(status -> new NodeReporter(node.clock().now()).of(status, most), thread);
    }

    private static ClusterReport gathered(ClusterQuery.Replies<NodeReport> replies) {
        List<NodeReport> nodes = replies.answers().entrySet().stream()
                .map(answer -> answer.getValue().named(Text.printable(answer.getKey())))
                .toList();
        return ClusterReport.of(replies.hostsFault(), nodes, replies.silences());
    }
}
