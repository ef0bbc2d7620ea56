package org.gpulease.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.SocketChannel;
import java.util.stream.Stream;

/** One side of an exchange, made step by step so that a test can get one step wrong. */
record HandMadeExchange(SocketChannel channel) implements AutoCloseable {
    static HandMadeExchange with(SocketAddress receiver) throws IOException {
        return new HandMadeExchange(SocketChannel.open(receiver));
    }

    /** What a credential must hold, spelled out here so that a change of the protocol fails a test. */
    static String payload(String kind, String subject, String answers, String message) {
        return String.join(
                "\n", "gpulease-peer/1", kind, subject, answers, Credential.digestOf(message.getBytes(UTF_8)));
    }

    String read() throws IOException, RejectedException {
        return new String(Wire.read(channel, Wire.MOST_MESSAGE_BYTES), UTF_8);
    }

    void write(String... frames) throws IOException {
        Wire.write(
                channel, Stream.of(frames).map(frame -> frame.getBytes(UTF_8)).toArray(byte[][]::new));
    }

    /** Sends a request, and gives "accepted: " and the reply, or "refused: " and the reason. */
    String request(String credential, String message) throws IOException, RejectedException {
        write(credential, message);
        return verdict();
    }

    String verdict() throws IOException, RejectedException {
        return (read().isEmpty() ? "refused: " : "accepted: ") + read();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
