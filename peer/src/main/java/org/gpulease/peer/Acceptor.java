package org.gpulease.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/**
 * The open port, and the connections that have yet to show a credential. Anyone can connect, so a connection here gets
 * no thread and little memory, and is the first to go when room is short.
 */
final class Acceptor implements Closeable {
    static final int CAPACITY = 512;
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration TICK = Duration.ofSeconds(1);

    private record Pending(
            SocketChannel channel, InetAddress from, String greeting, Wire.FrameBuffer credential, long arrivalNs) {}

    private final ServerSocketChannel port;
    private final Selector selector;

    /** Oldest first. */
    private final Set<Pending> pending = new LinkedHashSet<>();

    Acceptor(InetSocketAddress address) throws IOException {
        port = ServerSocketChannel.open();
        try {
            port.setOption(StandardSocketOptions.SO_REUSEADDR, true)
                    .bind(address, 4096)
                    .configureBlocking(false);
            selector = Selector.open();
        } catch (IOException e) {
            port.close();
            throw e;
        }
    }

    /** Serves until the thread is interrupted. */
    void serve(MungeServer server) throws IOException {
        port.register(selector, SelectionKey.OP_ACCEPT);
        while (!Thread.currentThread().isInterrupted()) {
            selector.select(pending.isEmpty() ? 0 : TICK.toMillis());
            long nowNs = System.nanoTime();
            for (SelectionKey key : selector.selectedKeys()) {
                if (key.attachment() instanceof Pending client) {
                    read(client, key, server);
                } else {
                    accept();
                }
            }
            selector.selectedKeys().clear();
            pending.stream()
                    .takeWhile(client -> nowNs - client.arrivalNs() > PATIENCE.toNanos())
                    .toList()
                    .forEach(this::drop);
        }
    }

    private void accept() {
        SocketChannel channel;
        try {
            channel = port.accept();
        } catch (IOException outOfDescriptors) {
            makeRoom();
            LockSupport.parkNanos(TICK.toNanos() / 100);
            return;
        }
        if (channel == null) {
            return;
        }
        if (pending.size() >= CAPACITY) {
            makeRoom();
        }
        var client = new Pending(
                channel,
                channel.socket().getInetAddress(),
                Wire.newGreeting(),
                new Wire.FrameBuffer(Wire.MOST_CREDENTIAL_BYTES),
                System.nanoTime());
        pending.add(client);
        try {
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
            channel.register(selector, SelectionKey.OP_READ, client);
            Wire.write(channel, client.greeting().getBytes(UTF_8));
        } catch (IOException hungUp) {
            drop(client);
        }
    }

    /** Drops the oldest connection from the address that has the most. A real peer stays about a millisecond. */
    private void makeRoom() {
        pending.stream().collect(Collectors.groupingBy(Pending::from)).values().stream()
                .max(Comparator.comparingInt(List::size))
                .ifPresent(busiest -> drop(busiest.get(0)));
    }

    private void read(Pending client, SelectionKey key, MungeServer server) {
        try {
            Optional<byte[]> credential = client.credential().readFrom(client.channel());
            if (credential.isPresent()) {
                pending.remove(client);
                key.cancel();
                server.receive(client.channel(), client.greeting(), credential.get());
            }
        } catch (RejectedException e) {
            pending.remove(client);
            server.refuse(client.channel(), e);
        } catch (IOException hungUp) {
            drop(client);
        }
    }

    private void drop(Pending client) {
        pending.remove(client);
        Wire.close(client.channel());
    }

    @Override
    public void close() {
        List.copyOf(pending).forEach(this::drop);
        Wire.close(port);
        Wire.close(selector);
    }
}
