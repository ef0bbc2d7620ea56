package org.gpulease.server.socket;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.gpulease.node.proc.Credentials;

/** One relay. Any thread may send it records, each a kind and a text, NUL-terminated. None ever blocks. */
public final class Connection {
    private final SocketChannel channel;
    private final SelectionKey key;
    private final Deque<ByteBuffer> unsent = new ArrayDeque<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private final CompletableFuture<Void> answered = new CompletableFuture<>();

    private final int uid;
    private boolean finished;

    Connection(SocketChannel channel, SelectionKey key) throws IOException {
        this.uid = Credentials.uidOf(channel);
        this.channel = channel;
        this.key = key;
    }

    SocketChannel channel() {
        return channel;
    }

    public int uid() {
        return uid;
    }

    /** May block. */
    public Credentials credentials() throws IOException {
        return Credentials.of(channel);
    }

    /** Completes when the relay has gone. */
    public CompletableFuture<Void> closed() {
        return closed;
    }

    CompletableFuture<Void> answered() {
        return answered;
    }

    public void send(String... records) {
        queue(List.of(records));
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
        flush();
        answered.complete(null);
    }

    void flush() {
        try {
            write();
        } catch (IOException gone) {
            close();
        }
    }

    private synchronized void write() throws IOException {
        while (!unsent.isEmpty()) {
            channel.write(unsent.getFirst());
            if (unsent.getFirst().hasRemaining()) {
                break;
            }
            unsent.removeFirst();
        }
        if (finished && unsent.isEmpty()) {
            channel.shutdownOutput();
        }
        int interest = SelectionKey.OP_READ | (unsent.isEmpty() ? 0 : SelectionKey.OP_WRITE);
        if (key.isValid() && key.interestOps() != interest) {
            key.interestOps(interest).selector().wakeup();
        }
    }

    public void close() {
        synchronized (this) {
            try {
                channel.close();
            } catch (IOException alreadyGone) {
                // The descriptor is freed all the same.
            }
        }
        closed.complete(null);
    }
}
