package org.gpulease.server.socket;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class StoppingTest {
    /** A selector that has begun to close waits for its own monitor before it cancels its keys. */
    @Test
    void otherThreadsSurviveASelectorThatIsClosing() throws IOException {
        Pipe door = Pipe.open();
        Pipe pipe = Pipe.open();
        try (Selector selector = Selector.open();
                SocketChannel client = SocketChannel.open()) {
            var connection =
                    new Connection(selector, pipe.source(), pipe.sink(), new Client.AtSocket(client, 1), Runnable::run);
            var keeperLeft = new CompletableFuture<Void>();
            SelectionKeys.ignoreUntil(
                    door.source().configureBlocking(false).register(selector, SelectionKey.OP_READ), keeperLeft);

            synchronized (selector) {
                new Thread(() -> close(selector)).start();
                while (selector.isOpen()) {
                    Thread.onSpinWait();
                }
                keeperLeft.complete(null);
                connection.send("x".repeat(2 << 20));
            }

            assertThat(connection.closed()).isDone();
        }
    }

    private static void close(Selector selector) {
        try {
            selector.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
