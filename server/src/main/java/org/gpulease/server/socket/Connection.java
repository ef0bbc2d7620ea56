package org.gpulease.server.socket;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.channels.WritableByteChannel;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;

/** One relay. Any thread may send it records, each a kind and a text, NUL-terminated. None ever blocks. */
public final class Connection {
    private final ReadableByteChannel in;
    private final WritableByteChannel out;
    private final SelectionKey outKey;
    private final Executor io;
    /** Held to use the channels, and never to queue a record. */
    private final Object channels = new Object();

    private final Queue<ByteBuffer> unsent = new ConcurrentLinkedQueue<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private final CompletableFuture<Void> answered = new CompletableFuture<>();

    private final CompletableFuture<Void> forgotten = new CompletableFuture<>();
    private final Client client;
    private volatile boolean finished;

    /**
     * Over a socket, which is both channels, or two pipes.
     *
     * @param io where the public methods use the channels. The others are for the selector's thread.
     */
    <I extends SelectableChannel & ReadableByteChannel, O extends SelectableChannel & WritableByteChannel> Connection(
            Selector selector, I in, O out, Client client, Executor io) throws IOException {
        this.io = io;
        this.in = in;
        this.out = out;
        this.client = client;
        outKey = out.configureBlocking(false).register(selector, 0, this);
        in.configureBlocking(false).register(selector, SelectionKey.OP_READ, this);
    }

    int read(byte[] buffer) throws IOException {
        return in.read(ByteBuffer.wrap(buffer));
    }

    public Client client() {
        return client;
    }

    /** Completes when the relay has gone. */
    public CompletableFuture<Void> closed() {
        return closed;
    }

    /** Completed by {@link Intake} when the relay has gone and its request is in no queue. */
    CompletableFuture<Void> forgotten() {
        return forgotten;
    }

    CompletableFuture<Void> answered() {
        return answered;
    }

    public void send(String... records) {
        queue(List.of(records));
        io.execute(this::flush);
    }

    void sendNow(String record) {
        queue(List.of(record));
        flush();
    }

    private synchronized void queue(List<String> records) {
        var text = new StringBuilder();
        for (String record : records) {
            text.append(record.replace('\0', '?')).append('\0');
        }
        if (!finished) {
            unsent.add(ByteBuffer.wrap(text.toString().getBytes(UTF_8)));
        }
    }

    /**
     * Sends the last records, and then an end of file, so that socat exits while the relay reads them. The relay hangs
     * up first, since socat may drop what it has not yet passed on if a write of its own fails.
     */
    public void finish(List<String> records) {
        synchronized (this) {
            queue(records);
            finished = true;
        }
        io.execute(this::flush);
        answered.complete(null);
    }

    void flush() {
        try {
            synchronized (channels) {
                write();
            }
        } catch (IOException | CancelledKeyException | ClosedSelectorException gone) {
            closeNow();
        }
    }

    /** Whoever queues a record meanwhile flushes again. */
    private void write() throws IOException {
        boolean drained = writeWhatFits();
        if (finished && unsent.isEmpty() && out instanceof SocketChannel socket) {
            socket.shutdownOutput();
        }
        if (outKey.isValid() && drained == ((outKey.interestOps() & SelectionKey.OP_WRITE) != 0)) {
            outKey.interestOps(outKey.interestOps() ^ SelectionKey.OP_WRITE)
                    .selector()
                    .wakeup();
        }
    }

    /** Returns whether that was all. */
    private boolean writeWhatFits() throws IOException {
        for (ByteBuffer next = unsent.peek(); next != null; next = unsent.peek()) {
            out.write(next);
            if (next.hasRemaining()) {
                return false;
            }
            unsent.remove();
        }
        return true;
    }

    public void close() {
        io.execute(this::closeNow);
    }

    void closeNow() {
        synchronized (channels) {
            try (in;
                    out) {
                unsent.clear();
            } catch (IOException alreadyGone) {
                // The descriptor is freed all the same.
            }
        }
        closed.complete(null);
    }
}
