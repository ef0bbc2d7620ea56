package org.gpulease.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SocketChannel;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.jspecify.annotations.Nullable;

/**
 * One exchange has one connection, and is five frames, each a 4-byte length and that many bytes: the receiver's
 * greeting, the request's credential and text, the reply's credential and text. A refusal is a reply with an empty
 * credential. The greeting is never the same twice, so no request can be used again, even after munged has restarted.
 */
final class Wire {
    static final String PROTOCOL = "gpulease-peer/1";
    static final Pattern GREETING = Pattern.compile(Pattern.quote(PROTOCOL) + " [-0-9a-f]{36}");
    static final int MOST_CREDENTIAL_BYTES = 4096;
    static final int MOST_MESSAGE_BYTES = 1 << 20;

    private Wire() {}

    static String newGreeting() {
        return PROTOCOL + " " + UUID.randomUUID();
    }

    /** @param what names the text, should it be too long */
    static byte[] bytesOf(String text, String what) {
        byte[] bytes = text.getBytes(UTF_8);
        if (bytes.length > MOST_MESSAGE_BYTES) {
            throw new Failure(what + " is over the limit of 1 MiB; ask for less at a time");
        }
        return bytes;
    }

    /** A frame on its way in. Nothing past its end is read. */
    static final class FrameBuffer {
        private final int limit;
        private final ByteBuffer length = ByteBuffer.allocate(Integer.BYTES);
        private @Nullable ByteBuffer content;

        FrameBuffer(int limit) {
            this.limit = limit;
        }

        /** Gives the content once it is whole, which on a blocking channel is at once. */
        Optional<byte[]> readFrom(ReadableByteChannel channel) throws IOException, RejectedException {
            if (content == null) {
                if (!fill(length, channel)) {
                    return Optional.empty();
                }
                int size = length.getInt(0);
                if (size < 0 || size > limit) {
                    throw new RejectedException(
                            "it is too long to be from gpuleased; give all nodes a peer-port that nothing else uses");
                }
                content = ByteBuffer.allocate(size);
            }
            return fill(content, channel) ? Optional.of(content.array()) : Optional.empty();
        }

        private static boolean fill(ByteBuffer buffer, ReadableByteChannel channel) throws IOException {
            while (buffer.hasRemaining()) {
                int count = channel.read(buffer);
                if (count < 0) {
                    throw new EOFException("the connection was closed");
                }
                if (count == 0) {
                    return false;
                }
            }
            return true;
        }
    }

    static byte[] read(SocketChannel blocking, int limit) throws IOException, RejectedException {
        return new FrameBuffer(limit).readFrom(blocking).orElseThrow();
    }

    /** A channel that does not block may be given only what fits a new socket's buffer. */
    static void write(SocketChannel channel, byte[]... frames) throws IOException {
        var all = ByteBuffer.allocate(Stream.of(frames)
                .mapToInt(frame -> Integer.BYTES + frame.length)
                .sum());
        for (byte[] frame : frames) {
            all.putInt(frame.length).put(frame);
        }
        all.flip();
        while (all.hasRemaining()) {
            if (channel.write(all) == 0 && !channel.isBlocking()) {
                throw new IOException("the other side does not read");
            }
        }
    }

    /** Wakes a thread that is blocked on the channel when the work times out. The JDK's timer thread closes it. */
    @SuppressWarnings("FutureReturnValueIgnored") // Closing cannot fail.
    static void closeOnFailure(SocketChannel channel, CompletableFuture<?> work) {
        work.whenComplete((result, thrown) -> Optional.ofNullable(thrown).ifPresent(failed -> close(channel)));
    }

    static void close(Closeable closeable) {
        try {
            closeable.close();
        } catch (IOException e) {
            // The descriptor is released all the same.
        }
    }
}
