package org.gpulease.monitoring.reports;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.ClusterReport.Silence;
import org.gpulease.batch.HostNames;
import org.gpulease.peer.Message;
import org.gpulease.peer.MungeClient;
import org.gpulease.peer.PeerClient;
import org.gpulease.server.session.Node;
import org.gpulease.server.threads.MemoryTrimmer;
import org.gpulease.server.threads.Threads;

/** Puts a question to every host of the cluster. */
final class ClusterQuery {

    /**
     * Something that a daemon can be asked.
     *
     * @param here this daemon's own answer
     * @param author the node that an answer says it is from
     */
    record Question<R extends Record>(
            Message message, Class<R> type, Supplier<CompletableFuture<R>> here, Function<R, String> author) {}

    /** @param answers by host, named and ordered as the batch system has them */
    record Replies<R>(Map<String, R> answers, List<Silence> silences, Optional<String> hostsFault) {}

    private final Node node;
    private final ClusterHosts clusterHosts;
    private final PeerClient client;
    private final Executor thread;

    /** A large cluster takes a few hundred threads, which end after an idle minute. */
    private final MemoryTrimmer trimmer = new MemoryTrimmer(Duration.ofSeconds(90));

    ClusterQuery(Node node, List<BatchSystem> systems, Executor thread) {
        this.node = node;
        this.thread = thread;
        clusterHosts = new ClusterHosts(node.settings().clusterHosts, systems);
        client = new MungeClient(
                node.settings().peerPort, node.settings().mungeSocket, Threads.elastic("peer-exchange"));
    }

    <R extends Record> CompletableFuture<Replies<R>> askAll(Question<R> question) {
        trimmer.noteWork();
        return clusterHosts
                .hosts()
                .thenCompose(listing -> FanOut.of(listing.hosts(), host -> ask(host, question), thread)
                        .thenCompose(result -> withThisNode(question, result.answers())
                                .thenApply(answers -> new Replies<>(answers, result.silences(), listing.fault()))));
    }

    /** A login node has nothing to show, but GPUs that the batch system does not know of do count. */
    private <R extends Record> CompletableFuture<Map<String, R>> withThisNode(
            Question<R> question, Map<String, R> answers) {
        boolean answered = answers.values().stream().map(question.author()).anyMatch(node.name()::equals);
        return node.conductor()
                .query(table -> table.gpus().isEmpty())
                .thenCompose(hasNoGpu -> answered || hasNoGpu
                        ? completedFuture(answers)
                        : question.here().get().thenApply(own -> {
                            Map<String, R> all = new LinkedHashMap<>(Map.of(node.name(), own));
                            all.putAll(answers);
                            return all;
                        }));
    }

    private <R extends Record> CompletableFuture<R> ask(String host, Question<R> question) {
        return HostNames.same(host, node.name())
                ? question.here().get()
                : client.ask(host, question.message(), question.type(), node.settings().clusterTimeout);
    }
}
