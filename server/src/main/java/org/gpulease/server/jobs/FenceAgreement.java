package org.gpulease.server.jobs;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.gpulease.api.Jobs.Fencing;
import org.gpulease.api.Text;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.peer.Message;
import org.gpulease.peer.PeerClient;
import org.gpulease.server.threads.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has a job whose hosts each run their own hooks fenced on all of them or on none. Those hooks run in any order, and hours
 * apart, so each asks the job's first host. That one asks all the others, once, and later answers by its record of the job.
 */
final class FenceAgreement {
    private static final Logger LOG = LoggerFactory.getLogger(FenceAgreement.class);
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    /** Longer than a hook may take, so that by then the hook that asked has left a record. */
    private static final Duration REMEMBERED = Duration.ofSeconds(30);

    private final JobFiles files;
    private final Fences fences;
    private final PeerClient peers;
    private final Executor thread;
    private final Map<Message.GetFencing, CompletableFuture<Boolean>> decisions = new HashMap<>();

    /** @param thread a single one */
    FenceAgreement(JobFiles files, Fences fences, PeerClient peers, Executor thread) {
        this.files = files;
        this.fences = fences;
        this.peers = peers;
        this.thread = thread;
    }

    /** For a hook on the host {@code own}, which is one of the hosts. */
    CompletableFuture<Fencing> agree(String jobId, List<String> hosts, String own) {
        if (hosts.size() == 1) {
            return CompletableFuture.supplyAsync(
                    () -> Fencing.of(fences.problem(false).isEmpty()), thread);
        }
        var question = new Message.GetFencing(jobId, hosts.subList(1, hosts.size()));
        return hosts.get(0).equals(own)
                ? answer(question).thenApplyAsync(answer -> Fencing.of(answer.fenced()), thread)
                : ask(hosts.get(0), question, PATIENCE.multipliedBy(2));
    }

    CompletableFuture<Message.Fenced> answer(Message.GetFencing question) {
        return Threads.on(
                        thread,
                        () -> files.find(question.job())
                                .filter(record -> record.stage() == JobRecord.Stage.CONFIRMED)
                                .map(record -> completedFuture(record.fenced()))
                                .orElseGet(() -> question.others().isEmpty()
                                        ? completedFuture(fences.problem(true).isEmpty())
                                        : decisions.computeIfAbsent(question, this::decide)))
                .thenApplyAsync(Message.Fenced::new, thread);
    }

    private CompletableFuture<Boolean> decide(Message.GetFencing question) {
        Threads.inBackground(Threads.delay(REMEMBERED).thenRunAsync(() -> decisions.remove(question), thread));
        if (fences.problem(true).isPresent()) {
            return completedFuture(false);
        }
        List<CompletableFuture<Fencing>> votes = question.others().stream()
                .map(host -> ask(host, new Message.GetFencing(question.job(), List.of()), PATIENCE))
                .toList();
        return Threads.all(votes.stream())
                .thenApplyAsync(all -> votes.stream().allMatch(vote -> vote.join() == Fencing.EVERYWHERE), thread);
    }

    private CompletableFuture<Fencing> ask(String host, Message.GetFencing question, Duration allowed) {
        return peers.ask(host, question, Message.Fenced.class, allowed)
                .handleAsync(
                        (answer, thrown) -> {
                            if (thrown == null) {
                                return Fencing.of(answer.fenced());
                            }
                            LOG.warn(
                                    "job {} is not fenced: {}",
                                    question.job(),
                                    Text.printable(Threads.explain(thrown)));
                            return Fencing.UNKNOWN;
                        },
                        thread);
    }
}
