package org.gpulease.server.socket;

import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.node.proc.OpenFiles;
import org.gpulease.server.core.Threads;
import org.gpulease.server.core.UserTally;

/** Reads each connection's request, within limits of size and time. For any thread that has a selector. */
final class Intake {
    /** To send a request, and again to read the answer and hang up. */
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    /** What one user's requests may hold beyond their ordinary size, for as long as they are connected. */
    private static final long MOST_EXTRA_BYTES = 8L << 20;

    /** A little more than a user may have waiting. */
    private static final int MOST_CONNECTIONS = 5000;

    private static final int ORDINARY_SIZE = 8192;

    private final BiConsumer<Connection, Frame> handler;
    private final Map<Connection, FrameReader> unfinished = new ConcurrentHashMap<>();
    private final UserTally extraBytes = new UserTally();
    private final UserTally connections = new UserTally();
    /** A connection can take two descriptors, and a quarter of all stay for the others' calls and the daemon. */
    private final long mostConnections = Math.min(MOST_CONNECTIONS, OpenFiles.limit() * 3 / 8);

    Intake(BiConsumer<Connection, Frame> handler) {
        this.handler = handler;
    }

    void greet(Connection connection) {
        int uid = connection.peer().uid();
        if (connections.of(uid) >= mostConnections) {
            connection.sendNow("hello");
            refuse(connection, tooMuch(mostConnections + " calls"));
            connection.close();
            return;
        }
        connections.addUntil(uid, 1, connection.closed());
        var reader = new FrameReader();
        unfinished.put(connection, reader);
        Threads.unlessDoneIn(PATIENCE, connection.closed(), () -> {
            if (unfinished.containsKey(connection)) {
                connection.close();
            }
        });
        Threads.whenDone(
                connection.answered(), () -> Threads.unlessDoneIn(PATIENCE, connection.closed(), connection::close));
        Threads.whenDone(connection.closed(), () -> forget(connection, reader));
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
            take(connection, buffer, length).ifPresent(frame -> {
                unfinished.remove(connection);
                handler.accept(connection, frame);
            });
        } catch (Failure refusal) {
            unfinished.remove(connection);
            refuse(connection, refusal);
        }
    }

    private static void refuse(Connection connection, Failure refusal) {
        connection.finish(List.of(
                "err gpulease: " + refusal.getMessage(),
                "exit " + refusal.code().number()));
    }

    private static Failure tooMuch(String what) {
        return new Failure(ExitCode.NONE_FREE, "you already have " + what + " under way; let some end first");
    }

    /** What follows a whole or refused request is dropped. */
    private synchronized Optional<Frame> take(Connection connection, byte[] bytes, int length) {
        FrameReader reader = unfinished.get(connection);
        if (reader == null) {
            return Optional.empty();
        }
        int uid = connection.peer().uid();
        long more = extra(reader.size() + length) - extra(reader.size());
        if (more > 0 && extraBytes.of(uid) > MOST_EXTRA_BYTES) {
            throw tooMuch("8 MiB of large requests");
        }
        extraBytes.add(uid, more);
        return reader.accept(bytes, length);
    }

    private static long extra(int size) {
        return Math.max(0, size - ORDINARY_SIZE);
    }

    private synchronized void forget(Connection connection, FrameReader reader) {
        unfinished.remove(connection);
        extraBytes.add(connection.peer().uid(), -extra(reader.size()));
    }
}
