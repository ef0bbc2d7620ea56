package org.gpulease.peer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.gpulease.api.Json;
import org.gpulease.lease.job.Answer;
import org.gpulease.lease.job.JobRun;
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

    /** Whether the job is, or can be, fenced on the recipient and on these others. Answered with {@link Fenced}. */
    record GetFencing(String job, List<String> others) implements Message {
        public GetFencing {
            requireNonNull(job);
            others = List.copyOf(others);
        }
    }

    /** The failed {@link Answer} of release 0.2.0, which does not know the question, reads as no. */
    record Fenced(boolean fenced) {}

    /** Asks about the client's end of a TCP connection, given by addresses. Answered with a {@link SocketOwner}. */
    record WhoseSocket(int version, String client, int clientPort, String server, int serverPort) implements Message {
        public static final int VERSION = 1;

        public WhoseSocket {
            Order.requireVersion(version, VERSION);
            requireNonNull(client);
            requireNonNull(server);
            if ((clientPort | serverPort) >>> 16 != 0) {
                throw new IllegalArgumentException("it has a bad port");
            }
        }
    }

    /**
     * Whose the socket is.
     *
     * @param found whether a process of that host has the socket
     * @param fenced whether that process is behind a fence, or of a job that has one
     * @param job that fence's job, or "" if it has none
     */
    record SocketOwner(boolean found, boolean fenced, String job) {
        public SocketOwner {
            if (!job.isEmpty() && !JobRun.isId(job)) {
                throw new IllegalArgumentException("it has a bad job id");
            }
        }
    }

    /** Answered with an {@link Answer}. */
    record JobOrder(Order order) implements Message {}

    default String text() {
        if (this instanceof JobOrder job) {
            return Json.write(job.order());
        } else if (this instanceof GetFencing fencing) {
            return "fencing " + Json.write(fencing);
        } else if (this instanceof GetJobUse use) {
            return "job-use " + Json.write(use);
        } else if (this instanceof WhoseSocket socket) {
            return "whose-socket " + Json.write(socket);
        }
        return this instanceof Ping ? "ping" : this instanceof GetStatus ? "status" : "day";
    }

    static Message parse(String text) throws IOException {
        String[] words = text.split(" ", 2);
        return switch (words[0]) {
            case "ping" -> new Ping();
            case "status" -> new GetStatus();
            case "day" -> new GetDay();
            case "fencing" -> Json.read(GetFencing.class, words[words.length - 1]);
            case "job-use" -> Json.read(GetJobUse.class, words[words.length - 1]);
            case "whose-socket" -> Json.read(WhoseSocket.class, words[words.length - 1]);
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
