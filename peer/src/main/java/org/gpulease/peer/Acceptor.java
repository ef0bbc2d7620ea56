package org.gpulease.server.peer;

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
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/**
 * The open port, and the connections that have yet to show a credential. Anyone can connect, so a connection here gets
 * no thread and little memory, and is the first to go when room is short.
 */
final class Lobby implements Closeable {
    /** Takes over a connection, whose channel does not block. */
    interface Reception {
        void receive(SocketChannel channel, String greeting, byte[] credential);

        void refuse(SocketChannel channel, Refusal refusal);
    }

    static final int CAPACITY = 512;
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration TICK = Duration.ofSeconds(1);

    private record Visitor(
            SocketChannel channel, InetAddress from, String greeting, Wire.Frame credential, long arrivalNs) {}

    private final ServerSocketChannel port;
    private final Selector selector;

    /** Oldest first. */
    private final Set<Visitor> visitors = new LinkedHashSet<>();

    Lobby(InetSocketAddress address) throws IOException {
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
    void serve(Reception reception) throws IOException {
        port.register(selector, SelectionKey.OP_ACCEPT);
        while (!Thread.currentThread().isInterrupted()) {
            selector.select(visitors.isEmpty() ? 0 : TICK.toMillis());
            long nowNs = System.nanoTime();
            for (SelectionKey key : selector.selectedKeys()) {
                if (key.attachment() instanceof Visitor visitor) {
                    hear(visitor, key, reception);
                } else {
                    admit();
                }
            }
            selector.selectedKeys().clear();
            visitors.stream()
                    .takeWhile(visitor -> nowNs - visitor.arrivalNs() > PATIENCE.toNanos())
                    .toList()
                    .forEach(this::dismiss);
        }
    }

    private void admit() {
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
        if (visitors.size() >= CAPACITY) {
            makeRoom();
        }
        var visitor = new Visitor(
                channel,
                channel.socket().getInetAddress(),
                Wire.newGreeting(),
                new Wire.Frame(Wire.MOST_CREDENTIAL_BYTES),
                System.nanoTime());
        visitors.add(visitor);
        try {
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
            channel.register(selector, SelectionKey.OP_READ, visitor);
            Wire.write(channel, visitor.greeting().getBytes(UTF_8));
        } catch (IOException hungUp) {
            dismiss(visitor);
        }
    }

    /** Dismisses the oldest visitor from the address that has the most. A real peer stays about a millisecond. */
    private void makeRoom() {
        visitors.stream().collect(Collectors.groupingBy(Visitor::from)).values().stream()
                .max(Comparator.comparingInt(List::size))
                .ifPresent(crowd -> dismiss(crowd.get(0)));
    }

    private void hear(Visitor visitor, SelectionKey key, Reception reception) {
        try {
            visitor.credential().readFrom(visitor.channel()).ifPresent(credential -> {
                visitors.remove(visitor);
                key.cancel();
                reception.receive(visitor.channel(), visitor.greeting(), credential);
            });
        } catch (Refusal refusal) {
            visitors.remove(visitor);
            reception.refuse(visitor.channel(), refusal);
        } catch (IOException hungUp) {
            dismiss(visitor);
        }
    }

    private void dismiss(Visitor visitor) {
        visitors.remove(visitor);
        Wire.close(visitor.channel());
    }

    @Override
    public void close() {
        List.copyOf(visitors).forEach(this::dismiss);
        Wire.close(port);
        Wire.close(selector);
    }
}
