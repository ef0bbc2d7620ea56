package org.gpulease.peer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.gpulease.api.Json;
import org.gpulease.lease.job.Answer;
import org.gpulease.lease.job.Order;

/**
 * All that one daemon may ask of another. Hosts are upgraded one at a time, so the texts must never change, though a
 * record may gain fields. A daemon answers a text that it does not know with a failed {@link Answer}.
 */
public sealed interface Message {
    /** Answered with a {@link Pong}. */
    record Ping() implements Message {}

    /** The daemon's time of day. */
    record Pong(long clockMillis) {
        public Pong {
            if (clockMillis == 0) {
                throw new IllegalArgumentException("it has no time");
            }
        }
    }

    /** Answered with the node's GPUs and queue. */
    record GetStatus() implements Message {}

    /** Answered with the node's usage over the last day. */
    record GetDay() implements Message {}

    /** Answered with what the job has used on the node. */
    record GetJobUse(int version, String job, long sinceMillis) implements Message {
        public static final int VERSION = 1;

        public GetJobUse {
            Order.requireVersion(version, VERSION);
            requireNonNull(job);
        }
    }

    /** Answered with an {@link Answer}. */
    record JobOrder(Order order) implements Message {}

    default String text() {
        if (this instanceof JobOrder job) {
            return Json.write(job.order());
        } else if (this instanceof GetJobUse use) {
            return "job-use " + Json.write(use);
        }
        return this instanceof Ping ? "ping" : this instanceof GetStatus ? "status" : "day";
    }

    static Message parse(String text) throws IOException {
        String[] words = text.split(" ", 2);
        return switch (words[0]) {
            case "ping" -> new Ping();
            case "status" -> new GetStatus();
            case "day" -> new GetDay();
            case "job-use" -> Json.read(GetJobUse.class, words[words.length - 1]);
            default -> new JobOrder(Json.read(Order.class, text));
        };
    }

    /** Turns a handler of messages into one of their texts, for a {@link MungeServer}. */
    static Function<String, CompletableFuture<String>> serving(
            Function<Message, CompletableFuture<? extends Record>> handler) {
        return text -> {
            try {
                return handler.apply(parse(text)).thenApply(Json::write);
            } catch (IOException e) {
                return completedFuture(Json.write(Answer.failed("a daemon's message was not understood ("
                        + e.getMessage() + "); install the same gpulease on all nodes")));
            }
        };
    }
}
