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
import org.gpulease.server.core.Threads;

/** Reads each connection's request, within limits of size and time. For any thread that has a selector. */
final class Intake {
    /** To send a request, and again to read the answer and hang up. */
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    /** Unfinished requests may hold this much in all. Past it, only those of an ordinary size are read. */
    private static final long MOST_BUFFERED = 32L << 20;

    private static final int ORDINARY_SIZE = 8192;

    private final BiConsumer<Connection, Frame> handler;
    private final Map<Connection, FrameReader> unfinished = new ConcurrentHashMap<>();
    private long buffered;

    Intake(BiConsumer<Connection, Frame> handler) {
        this.handler = handler;
    }

    void greet(Connection connection) {
        unfinished.put(connection, new FrameReader());
        Threads.unlessDoneIn(PATIENCE, connection.closed(), () -> {
            if (unfinished.containsKey(connection)) {
                connection.close();
            }
        });
        Threads.whenDone(
                connection.answered(), () -> Threads.unlessDoneIn(PATIENCE, connection.closed(), connection::close));
        Threads.whenDone(connection.closed(), () -> stopReading(connection));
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
                stopReading(connection);
                handler.accept(connection, frame);
            });
        } catch (Failure refusal) {
            stopReading(connection);
            connection.finish(List.of(
                    "err gpulease: " + refusal.getMessage(),
                    "exit " + refusal.code().number()));
        }
    }

    /** What follows a whole or refused request is dropped. */
    private synchronized Optional<Frame> take(Connection connection, byte[] bytes, int length) {
        FrameReader reader = unfinished.get(connection);
        if (reader == null) {
            return Optional.empty();
        } else if (buffered > MOST_BUFFERED && reader.size() + length > ORDINARY_SIZE) {
            throw new Failure(ExitCode.NONE_FREE, "too many large requests are under way; try again");
        }
        buffered += length;
        return reader.accept(bytes, length);
    }

    private synchronized void stopReading(Connection connection) {
        FrameReader reader = unfinished.remove(connection);
        if (reader != null) {
            buffered -= reader.size();
        }
    }
}
