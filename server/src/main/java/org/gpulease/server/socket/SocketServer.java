package org.gpulease.server.socket;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiFunction;
import org.gpulease.node.ipc.Credentials;
import org.gpulease.node.ipc.Door;
import org.gpulease.node.os.OwnProcess;
import org.gpulease.server.store.RunDir;
import org.gpulease.server.threads.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The Unix socket and the {@link Doors}. One thread serves all at the socket, so a waiter costs only descriptors. */
public final class SocketServer {
    private static final Logger LOG = LoggerFactory.getLogger(SocketServer.class);
    private static final int BACKLOG = 4096;

    private final Path socket;
    private final Selector selector;
    private final Doors doors;
    private final Intake intake;
    private final byte[] buffer = new byte[64 * 1024];
    private final Queue<ServerSocketChannel> opened = new ConcurrentLinkedQueue<>();
    private ServerSocketChannel server;
    private volatile boolean stopped;

    /** The handler must not block. Its future completes once the request has left any queue. */
    public SocketServer(RunDir runDir, BiFunction<Connection, Frame, CompletableFuture<?>> handler) throws IOException {
        intake = new Intake(handler);
        selector = Selector.open();
        doors = new Doors(runDir.doors(), selector, intake);
        doors.makeFor(OwnProcess.uid());
        socket = runDir.socket();
        server = bind();
    }

    private ServerSocketChannel bind() throws IOException {
        var channel = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            // Put in place ready for use, so that during a restart there is always a socket to try again.
            Path draft = socket.resolveSibling("next.sock");
            Files.deleteIfExists(draft);
            channel.bind(UnixDomainSocketAddress.of(draft), BACKLOG).configureBlocking(false);
            Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-rw-rw-"));
            Files.move(draft, socket, StandardCopyOption.ATOMIC_MOVE);
            return channel;
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    /** Makes the socket and the doors anew, after a wipe. Calls that are under way go on. For any thread. */
    public void reopen() throws IOException {
        opened.add(bind());
        selector.wakeup();
    }

    /** Serves on a thread of its own. */
    public void start() {
        Threads.start("socket", () -> {
            try (selector) {
                server.register(selector, SelectionKey.OP_ACCEPT);
                while (!stopped) {
                    for (ServerSocketChannel next = opened.poll(); next != null; next = opened.poll()) {
                        changeTo(next);
                    }
                    selector.select(this::ready);
                }
                server.close();
                doors.close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private void changeTo(ServerSocketChannel next) throws IOException {
        server.close();
        server = next;
        server.register(selector, SelectionKey.OP_ACCEPT);
        List<Door> retired = doors.renew();
        // A door is closed by the last selector to let go of it, and that must not be this one. See Doorkeeper.
        selector.selectNow(this::ready);
        retired.forEach(Doors::closeAside);
        // That selection may have used up a call to wake up.
        selector.wakeup();
    }

    public void stop() {
        stopped = true;
        selector.wakeup();
    }

    private void ready(SelectionKey key) {
        if (key.attachment() instanceof Connection connection) {
            intake.serve(key, connection, buffer);
        } else if (key.attachment() instanceof Door door) {
            doors.answer(key, door);
        } else {
            accept(key);
        }
    }

    private void accept(SelectionKey serverKey) {
        try {
            SocketChannel channel = server.accept();
            if (channel != null) {
                int uid = Credentials.uidOf(channel);
                intake.greet(
                        new Connection(selector, channel, channel, new Client.AtSocket(channel, uid), Runnable::run));
                doors.makeFor(uid);
            }
        } catch (IOException e) {
            LOG.warn("cannot accept a caller ({}); raise the daemon's limit on open files", e.getMessage());
            SelectionKeys.rest(serverKey);
        }
    }
}
