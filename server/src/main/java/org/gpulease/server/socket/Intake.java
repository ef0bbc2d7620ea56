package org.gpulease.server.socket;

import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.gpulease.api.Failure;
import org.gpulease.node.os.OwnProcess;
import org.gpulease.server.threads.Threads;
import org.gpulease.server.threads.UserTally;

/** Reads each connection's request, within limits of size and time. For any thread that has a selector. */
final class Intake {
    /** To send a request, and again to read the answer and hang up. */
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    /** A little more than a user may have waiting. */
    private static final int MOST_CALLS = 5000;

    /** A little more than the node may have waiting. */
    private static final int MOST_CALLS_OF_ALL = 17_000;

    private static final int ORDINARY_SIZE = 8192;

    private final BiFunction<Connection, Frame, CompletableFuture<?>> handler;
    private final Map<Connection, FrameReader> unfinished = new ConcurrentHashMap<>();

    /** What requests hold beyond their ordinary size. */
    private final UserTally extraBytes =
            new UserTally(new UserTally.Bounds(64 << 10, 8 << 20, 24 << 20), tooMuch("8 MiB of large requests"));

    private final UserTally calls;

    Intake(BiFunction<Connection, Frame, CompletableFuture<?>> handler) {
        this.handler = handler;
        // A connection can take two descriptors, and a quarter of all stay for users with few calls and the daemon.
        long fit = OwnProcess.mostOpenFiles() * 3L / 8;
        long perUser = Math.min(MOST_CALLS, fit);
        calls = new UserTally(
                new UserTally.Bounds(8, perUser, Math.min(MOST_CALLS_OF_ALL, fit)), tooMuch(perUser + " calls"));
    }

    void greet(Connection connection) {
        try {
            calls.takeUntil(connection.client().uid(), 1, connection.forgotten());
        } catch (Failure refusal) {
            connection.sendNow("hello");
            refuse(connection, refusal);
            connection.close();
            return;
        }
        unfinished.put(connection, new FrameReader());
        Threads.unlessDoneIn(PATIENCE, connection.closed(), () -> {
            if (unfinished.containsKey(connection)) {
                connection.close();
            }
        });
        Threads.whenDone(
                connection.answered(), () -> Threads.unlessDoneIn(PATIENCE, connection.closed(), connection::close));
        Threads.whenDone(connection.closed(), () -> drop(connection));
        connection.sendNow("hello");
    }

    /** @param buffer the calling thread's own */
    void serve(SelectionKey key, Connection connection, byte[] buffer) {
        try {
            if (key.isWritable()) {
                connection.flush();
            }
            if (key.isReadable()) {
                read(connection, buffer);
            }
        } catch (IOException | CancelledKeyException gone) {
            connection.closeNow();
        }
    }

    private void read(Connection connection, byte[] buffer) throws IOException {
        int length = connection.read(buffer);
        if (length < 0) {
            connection.closeNow();
            return;
        }
        try {
            take(connection, buffer, length);
        } catch (Failure refusal) {
            drop(connection);
            refuse(connection, refusal);
        }
    }

    private static void refuse(Connection connection, Failure refusal) {
        connection.finish(List.of(
                "err gpulease: " + refusal.getMessage(),
                "exit " + refusal.code().number()));
    }

    private static String tooMuch(String what) {
        return "you already have " + what + " under way; let some end first";
    }

    /** What follows a whole or refused request is ignored. */
    private synchronized void take(Connection connection, byte[] bytes, int length) {
        FrameReader reader = unfinished.get(connection);
        if (reader == null) {
            return;
        }
        int uid = connection.client().uid();
        long extra = extra(reader.size() + length);
        if (extra > 0) {
            extraBytes.take(uid, extra - extra(reader.size()));
        }
        reader.accept(bytes, length).ifPresent(frame -> {
            unfinished.remove(connection);
            Threads.whenDone(connection.forgotten(), () -> extraBytes.giveBack(uid, extra));
            Threads.whenDone(
                    CompletableFuture.allOf(handler.apply(connection, frame), connection.closed()),
                    () -> connection.forgotten().complete(null));
        });
    }

    private static long extra(int size) {
        return Math.max(0, size - ORDINARY_SIZE);
    }

    /** Lets go of a request that never became whole. */
    private synchronized void drop(Connection connection) {
        FrameReader reader = unfinished.remove(connection);
        if (reader != null) {
            extraBytes.giveBack(connection.client().uid(), extra(reader.size()));
            Threads.whenDone(connection.closed(), () -> connection.forgotten().complete(null));
        }
    }
}
