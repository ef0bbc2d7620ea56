package org.gpulease.peer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;

/** The sending side. Each message has a connection of its own, and is never sent twice. */
public final class MungeClient implements PeerClient {
    /** A daemon that is restarting opens its port within this time. */
    private static final Duration RESTART_TIME = Duration.ofSeconds(2);

    private static final Duration CONNECT_PAUSE = Duration.ofMillis(50);

    /** A neighbour's kernel accepts a connection within this time, however busy its daemon is. */
    private static final int HASTY_CONNECT_MILLIS = 100;

    private static final int MOST_REFUSAL_BYTES = 2048;

    private final int port;
    private final Munge munge;
    private final Executor workers;
    private final boolean hasty;

    /** Each exchange takes a thread of the workers, which also complete the futures. */
    public MungeClient(int port, Optional<Path> mungeSocket, Executor workers) {
        this(port, new Munge(mungeSocket), workers, false);
    }

    private MungeClient(int port, Munge munge, Executor workers, boolean hasty) {
        this.port = port;
        this.munge = munge;
        this.workers = workers;
        this.hasty = hasty;
    }

    /** A client for hosts that may have no daemon at all, which gives up on a port that is closed or silent. */
    public MungeClient hasty() {
        return new MungeClient(port, munge, workers, true);
    }

    /** Why this process cannot use MUNGE, if it cannot. Blocks. */
    public static Optional<String> tryMunge(Optional<Path> mungeSocket) {
        try {
            Credential.selfTest(new Munge(mungeSocket));
            return Optional.empty();
        } catch (RejectedException e) {
            return Optional.of(e.explanation());
        }
    }

    @Override
    public CompletableFuture<String> send(String host, String text, Duration allowed) {
        var reply = new CompletableFuture<String>();
        return reply.completeAsync(() -> exchange(host, text, allowed, reply), workers)
                .orTimeout(allowed.toMillis(), TimeUnit.MILLISECONDS)
                .exceptionallyComposeAsync(
                        thrown -> failedFuture(
                                thrown instanceof TimeoutException
                                        ? unreachable(host, "no answer in " + allowed.toMillis() + " ms")
                                        : thrown),
                        workers);
    }

    private String exchange(String host, String text, Duration allowed, CompletableFuture<?> over) {
        byte[] request = Wire.bytesOf(text, "the message to " + Text.printable(host));
        try (SocketChannel channel = connect(host, allowed, over)) {
            byte[] credential = sign(host, request, new String(Wire.read(channel, MOST_REFUSAL_BYTES), UTF_8));
            try {
                Wire.write(channel, credential, request);
            } catch (IOException e) {
                // A receiver that refuses does not read on, but has said why.
            }
            return readReply(host, channel, Credential.digestOf(credential));
        } catch (RejectedException e) {
            throw failure("the answer from %s is not accepted: %s".formatted(host, e.explanation()));
        } catch (UnknownHostException e) {
            throw failure("the host name %s is unknown; ask the admin to add it to DNS or /etc/hosts".formatted(host));
        } catch (IOException e) {
            throw unreachable(host, Objects.toString(e.getMessage(), "the connection was closed"));
        }
    }

    private SocketChannel connect(String host, Duration allowed, CompletableFuture<?> over) throws IOException {
        long lastTryNs = System.nanoTime() + Math.min(RESTART_TIME.toNanos(), allowed.toNanos() / 2);
        InetAddress[] addresses = InetAddress.getAllByName(host);
        for (int tries = 1; ; tries++) {
            SocketChannel channel = SocketChannel.open();
            Wire.closeOnFailure(channel, over);
            try {
                channel.setOption(StandardSocketOptions.TCP_NODELAY, true)
                        .socket()
                        .connect(
                                new InetSocketAddress(addresses[(tries - 1) % addresses.length], port),
                                hasty ? HASTY_CONNECT_MILLIS : 0);
                return channel;
            } catch (ConnectException nobodyListens) {
                if (tries % addresses.length == 0) {
                    if (hasty || System.nanoTime() - lastTryNs > 0) {
                        throw nobodyListens;
                    }
                    LockSupport.parkNanos(CONNECT_PAUSE.toNanos());
                }
            }
        }
    }

    private byte[] sign(String host, byte[] request, String greeting) throws RejectedException {
        if (!Wire.GREETING.matcher(greeting).matches()) {
            throw new RejectedException("it is not in this gpuleased's protocol; run the same gpulease on all nodes");
        }
        try {
            return Credential.make(munge, Credential.Purpose.REQUEST, host, greeting, request);
        } catch (RejectedException e) {
            throw failure("this node cannot send to %s: %s".formatted(host, e.explanation()));
        }
    }

    private String readReply(String host, SocketChannel channel, String requestDigest)
            throws IOException, RejectedException {
        byte[] encoded = Wire.read(channel, Wire.MOST_CREDENTIAL_BYTES);
        if (encoded.length == 0) {
            // Nothing vouches for these words, so they are only ever shown.
            String reason = new String(Wire.read(channel, MOST_REFUSAL_BYTES), UTF_8);
            throw failure("%s refused this node's message: %s".formatted(host, reason));
        }
        Credential credential = Credential.open(munge, encoded, Credential.Purpose.REPLY, requestDigest);
        String reply = credential.verify(Wire.read(channel, Wire.MOST_MESSAGE_BYTES));
        if (credential.subject().equals(Credential.SUCCESS)) {
            return reply;
        }
        ExitCode code = Stream.of(ExitCode.values())
                .filter(known -> known.name().equals(credential.subject()))
                .findAny()
                .orElse(ExitCode.FAILED);
        throw new Failure(code, Text.printable(host + ": " + reply));
    }

    private Failure unreachable(String host, String cause) {
        return failure(
                "cannot reach gpuleased on %s (%s); ask the admin to check that it and munged run there, and that TCP port %d is open"
                        .formatted(host, cause, port));
    }

    private static Failure failure(String explanation) {
        return new Failure(Text.printable(explanation));
    }
}
