package org.gpulease.server.jobs;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.server.core.Threads;
import org.gpulease.server.peer.Courier;
import org.gpulease.server.store.Json;

/** Gets {@link Order}s to a job's hosts: this one directly, and the others by courier. */
final class Hosts {
    private static final Duration ALLOWED = Duration.ofSeconds(8);
    private static final Duration RESEND = Duration.ofSeconds(2);
    private static final int MOST_RESENDS = 30;

    private final LocalHost local;
    private final Courier courier;

    Hosts(LocalHost local, Courier courier) {
        this.local = local;
        this.courier = courier;
    }

    /**
     * Fails with {@link ExitCode#NONE_FREE} and the host's name if the host cannot be reached or says no.
     *
     * @param here this host's name in the job
     */
    CompletableFuture<Answer> send(Order order, String here) {
        CompletableFuture<Answer> answer = order.host().equals(here)
                ? serve(order)
                : courier.send(order.host(), Json.write(order), ALLOWED).handle((text, thrown) -> {
                    if (thrown != null) {
                        throw new Failure(ExitCode.NONE_FREE, Threads.explain(thrown));
                    }
                    return parse(text);
                });
        return answer.thenApply(given -> {
            if (!given.problem().isEmpty()) {
                throw new Failure(ExitCode.NONE_FREE, order.host() + ": " + given.problem());
            }
            return given;
        });
    }

    /** For an order to let go. Completes after the first try, and keeps trying a host that is away for a while. */
    CompletableFuture<Answer> insist(Order order, String here) {
        return insist(order, here, MOST_RESENDS);
    }

    private CompletableFuture<Answer> insist(Order order, String here, int resends) {
        return send(order, here).handle((answer, thrown) -> {
            if (thrown != null && resends > 0) {
                Threads.inBackground(Threads.delay(RESEND).thenCompose(elapsed -> insist(order, here, resends - 1)));
            }
            return thrown == null ? answer : Answer.DONE;
        });
    }

    /** Answers a peer's message. */
    CompletableFuture<String> receive(String message) {
        try {
            return serve(Json.read(Order.class, message, Order::checked)).thenApply(Json::write);
        } catch (IOException e) {
            return completedFuture(Json.write(Answer.failed(notUnderstood(e))));
        }
    }

    private CompletableFuture<Answer> serve(Order order) {
        CompletableFuture<Answer> answer = local.carryOut(order);
        // Maui must hear of the freed GPUs before Torque tells it that the job has ended.
        return order.action() == Order.Action.END
                ? answer.thenCompose(done -> local.reported().thenApply(reported -> done))
                : answer;
    }

    private static Answer parse(String text) {
        try {
            return Json.read(Answer.class, text, Answer::checked);
        } catch (IOException e) {
            return Answer.failed(notUnderstood(e));
        }
    }

    private static String notUnderstood(IOException e) {
        return "a daemon's message was not understood (" + e.getMessage() + "); install the same gpulease on all nodes";
    }
}
