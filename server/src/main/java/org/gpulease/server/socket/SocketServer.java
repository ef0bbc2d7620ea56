package org.gpulease.server.socket;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.node.proc.Credentials;
import org.gpulease.node.proc.Door;
import org.gpulease.server.core.Threads;
import org.gpulease.server.store.RunDir;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The Unix socket and the {@link Doors}. One thread serves all connections, so a waiter costs little but descriptors. */
public final class SocketServer {
    private static final Logger LOG = LoggerFactory.getLogger(SocketServer.class);
    private static final int BACKLOG = 4096;

    /** To send a request, and again to read the answer and hang up. */
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    /** Unfinished requests may hold this much in all. Past it, only those of an ordinary size are read. */
    private static final long MOST_BUFFERED = 32L << 20;

    private static final int ORDINARY_SIZE = 8192;

    private final ServerSocketChannel server;
    private final Selector selector;
    private final Doors doors;
    private final BiConsumer<Connection, Frame> handler;
    private final ByteBuffer buffer = ByteBuffer.allocate(64 * 1024);
    private final Map<Connection, FrameReader> unfinished = new ConcurrentHashMap<>();
    private final AtomicLong buffered = new AtomicLong();
    private volatile boolean stopped;

    /** The handler must not block. */
    public SocketServer(RunDir runDir, BiConsumer<Connection, Frame> handler) throws IOException {
        this.handler = handler;
        selector = Selector.open();
        doors = new Doors(runDir.doors(), selector, this::greet);
        doors.makeFor(Credentials.ownUid());
        Path socket = runDir.socket();
        server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        // Put in place ready for use, so that during a restart there is always a socket to try again.
        Path draft = socket.resolveSibling("next.sock");
        Files.deleteIfExists(draft);
        server.bind(UnixDomainSocketAddress.of(draft), BACKLOG)
                .configureBlocking(false)
                .register(selector, SelectionKey.OP_ACCEPT);
        Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-rw-rw-"));
        Files.move(draft, socket, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Serves on a thread of its own. */
    public void start() {
        Threads.start("socket", () -> {
            try (server;
                    selector) {
                while (!stopped) {
                    selector.select(this::ready);
                }
                doors.close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    public void stop() {
        stopped = true;
        selector.wakeup();
    }

    private void ready(SelectionKey key) {
        if (key.attachment() instanceof Connection connection) {
            serve(key, connection);
        } else if (key.attachment() instanceof Door door) {
            doors.answer(door);
        } else {
            accept(key);
        }
    }

    private void serve(SelectionKey key, Connection connection) {
        try {
            if (key.isWritable()) {
                connection.flush();
            }
            if (key.isReadable()) {
                read(connection);
            }
        } catch (IOException | CancelledKeyException gone) {
            connection.close();
        }
    }

    private void accept(SelectionKey serverKey) {
        try {
            SocketChannel channel = server.accept();
            if (channel != null) {
                int uid = Credentials.uidOf(channel);
                greet(new Connection(selector, channel, channel, new Peer.AtSocket(channel, uid)));
                doors.makeFor(uid);
            }
        } catch (IOException e) {
            LOG.warn("cannot accept a caller ({}); raise the daemon's limit on open files", e.getMessage());
            serverKey.interestOps(0);
            Threads.whenDone(
                    Threads.delay(Duration.ofSeconds(1)),
                    () -> serverKey
                            .interestOps(SelectionKey.OP_ACCEPT)
                            .selector()
                            .wakeup());
        }
    }

    private void greet(Connection connection) {
        unfinished.put(connection, new FrameReader());
        Threads.unlessDoneIn(PATIENCE, connection.closed(), () -> {
            if (unfinished.containsKey(connection)) {
                connection.close();
            }
        });
        Threads.whenDone(
                connection.answered(), () -> Threads.unlessDoneIn(PATIENCE, connection.closed(), connection::close));
        Threads.whenDone(connection.closed(), () -> stopReading(connection));
        connection.send("hello");
    }

    private void read(Connection connection) throws IOException {
        int length = connection.read(buffer.clear());
        if (length < 0) {
            connection.close();
            return;
        }
        try {
            take(connection, length).ifPresent(frame -> {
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
    private synchronized Optional<Frame> take(Connection connection, int length) {
        FrameReader reader = unfinished.get(connection);
        if (reader == null) {
            return Optional.empty();
        } else if (buffered.get() > MOST_BUFFERED && reader.size() + length > ORDINARY_SIZE) {
            throw new Failure(ExitCode.NONE_FREE, "too many large requests are under way; try again");
        }
        buffered.addAndGet(length);
        return reader.accept(buffer.array(), length);
    }

    private synchronized void stopReading(Connection connection) {
        FrameReader reader = unfinished.remove(connection);
        if (reader != null) {
            buffered.addAndGet(-reader.size());
        }
    }
}
