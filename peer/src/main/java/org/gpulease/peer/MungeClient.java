package org.gpulease.server.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.server.core.Threads;

/** The sending side of one exchange. It has a connection of its own, and never sends its request twice. */
final class Errand {
    /** A daemon that is restarting opens its port within this time. */
    private static final Duration RESTART_TIME = Duration.ofSeconds(2);

    private static final Duration CONNECT_PAUSE = Duration.ofMillis(50);
    private static final int MOST_REFUSAL_BYTES = 2048;

    private final Munge munge;
    private final String host;
    private final int port;
    private final Duration allowed;
    private final CompletableFuture<String> exchange = new CompletableFuture<>();

    Errand(Munge munge, String host, int port, Duration allowed) {
        this.munge = munge;
        this.host = host;
        this.port = port;
        this.allowed = allowed;
    }

    CompletableFuture<String> start(String message, Executor workers) {
        workers.execute(() -> {
            try {
                exchange.complete(run(Wire.bytesOf(message, "the message to " + Text.printable(host))));
            } catch (RuntimeException e) {
                exchange.completeExceptionally(e);
            }
        });
        Threads.unlessDoneIn(allowed, exchange, () -> workers.execute(() -> exchange.completeExceptionally(tooSlow())));
        return exchange;
    }

    private String run(byte[] request) {
        try (SocketChannel channel = connect()) {
            byte[] credential = seal(request, new String(Wire.read(channel, MOST_REFUSAL_BYTES), UTF_8));
            try {
                Wire.write(channel, credential, request);
            } catch (IOException e) {
                // A receiver that refuses does not read on, but has said why.
            }
            return readReply(channel, Seal.digestOf(credential));
        } catch (Refusal refusal) {
            throw failure("the answer from %s is not accepted: %s".formatted(host, refusal.getMessage()));
        } catch (UnknownHostException e) {
            throw failure("the host name %s is unknown; ask the admin to add it to DNS or /etc/hosts".formatted(host));
        } catch (IOException e) {
            throw unreachable(Objects.toString(e.getMessage(), "the connection was closed"));
        }
    }

    private SocketChannel connect() throws IOException {
        long lastTryNs = System.nanoTime() + Math.min(RESTART_TIME.toNanos(), allowed.toNanos() / 2);
        InetAddress[] addresses = InetAddress.getAllByName(host);
        for (int tries = 1; ; tries++) {
            SocketChannel channel = SocketChannel.open();
            // Closing the channel is what wakes this thread when time is up.
            Threads.whenDone(exchange, () -> Wire.close(channel));
            try {
                channel.setOption(StandardSocketOptions.TCP_NODELAY, true)
                        .connect(new InetSocketAddress(addresses[(tries - 1) % addresses.length], port));
                return channel;
            } catch (ConnectException nobodyListens) {
                if (tries % addresses.length == 0) {
                    if (System.nanoTime() - lastTryNs > 0) {
                        throw nobodyListens;
                    }
                    LockSupport.parkNanos(CONNECT_PAUSE.toNanos());
                }
            }
        }
    }

    private byte[] seal(byte[] request, String greeting) throws Refusal {
        if (!Wire.GREETING.matcher(greeting).matches()) {
            throw new Refusal("it is not in this gpuleased's protocol; run the same gpulease on all nodes");
        }
        try {
            return Seal.make(munge, Seal.Kind.REQUEST, host, greeting, request);
        } catch (Refusal refusal) {
            throw failure("this node cannot send to %s: %s".formatted(host, refusal.getMessage()));
        }
    }

    private String readReply(SocketChannel channel, String requestDigest) throws IOException, Refusal {
        byte[] credential = Wire.read(channel, Wire.MOST_CREDENTIAL_BYTES);
        if (credential.length == 0) {
            // Nothing vouches for these words, so they are only ever shown.
            String reason = new String(Wire.read(channel, MOST_REFUSAL_BYTES), UTF_8);
            throw failure("%s refused this node's message: %s".formatted(host, reason));
        }
        Seal seal = Seal.open(munge, credential, Seal.Kind.REPLY, requestDigest);
        String reply = seal.verify(Wire.read(channel, Wire.MOST_MESSAGE_BYTES));
        if (seal.subject().equals(Seal.SUCCESS)) {
            return reply;
        }
        ExitCode code = Stream.of(ExitCode.values())
                .filter(known -> known.name().equals(seal.subject()))
                .findAny()
                .orElse(ExitCode.FAILED);
        throw new Failure(code, Text.printable(host + ": " + reply));
    }

    private Failure tooSlow() {
        return unreachable("no answer in %d ms".formatted(allowed.toMillis()));
    }

    private Failure unreachable(String cause) {
        return failure(
                "cannot reach gpuleased on %s (%s); ask the admin to check that it and munged run there, and that TCP port %d is open"
                        .formatted(host, cause, port));
    }

    private static Failure failure(String explanation) {
        return new Failure(ExitCode.FAILED, Text.printable(explanation));
    }
}
