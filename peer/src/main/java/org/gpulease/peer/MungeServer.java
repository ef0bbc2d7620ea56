package org.gpulease.server.peer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.server.core.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The receiving side of an exchange. The handler sees only what root sent, to this node, on this very connection. */
final class Receiver implements Lobby.Reception {
    private static final Logger LOG = LoggerFactory.getLogger(Receiver.class);
    private static final Duration TRANSFER_TIME = Duration.ofSeconds(30);

    /** Strangers must not be able to fill the log. */
    private static final Duration LOG_PAUSE = Duration.ofSeconds(10);

    private final Munge munge;
    private final OwnNames names;
    private final Function<String, CompletableFuture<String>> handler;
    private final Executor workers;
    private long quietUntilNs = System.nanoTime();

    Receiver(Munge munge, OwnNames names, Function<String, CompletableFuture<String>> handler, Executor workers) {
        this.munge = munge;
        this.names = names;
        this.handler = handler;
        this.workers = workers;
    }

    /** Checks the credential on the lobby's thread, so that only root can make this daemon start another. */
    @Override
    public void receive(SocketChannel channel, String greeting, byte[] credential) {
        try {
            Seal seal = Seal.open(munge, credential, Seal.Kind.REQUEST, greeting);
            workers.execute(() -> transfer(channel, () -> handle(channel, seal, Seal.digestOf(credential))));
        } catch (Refusal refusal) {
            refuse(channel, refusal);
        }
    }

    private void handle(SocketChannel channel, Seal seal, String requestDigest) throws IOException, Refusal {
        channel.configureBlocking(true);
        if (!names.include(seal.subject(), channel.socket().getInetAddress().isLoopbackAddress())) {
            throw new Refusal("it is addressed to %s, but reached %s; correct that name's address, or set node-name"
                    .formatted(seal.subject(), names.nodeName()));
        }
        String request = seal.verify(Wire.read(channel, Wire.MOST_MESSAGE_BYTES));
        Threads.inBackground(completedFuture(request)
                .thenCompose(handler)
                .thenApply(Receiver::replyBytes)
                .handleAsync(
                        (text, thrown) -> {
                            transfer(channel, () -> {
                                if (thrown == null) {
                                    reply(channel, requestDigest, Seal.SUCCESS, text);
                                } else {
                                    Failure failure = explain(thrown);
                                    reply(
                                            channel,
                                            requestDigest,
                                            failure.code().name(),
                                            replyBytes(failure.getMessage()));
                                }
                            });
                            return null;
                        },
                        workers));
    }

    private static byte[] replyBytes(String reply) {
        return Wire.bytesOf(reply, "the reply");
    }

    private static Failure explain(Throwable thrown) {
        return Failure.within(thrown).orElseGet(() -> {
            LOG.error("a peer's request failed", thrown);
            return new Failure(ExitCode.FAILED, "gpuleased failed there; ask the admin to read its log");
        });
    }

    private void reply(SocketChannel channel, String requestDigest, String subject, byte[] text)
            throws IOException, Refusal {
        Wire.write(channel, Seal.make(munge, Seal.Kind.REPLY, subject, requestDigest, text), text);
        channel.close();
    }

    private interface Transfer {
        void run() throws IOException, Refusal;
    }

    /** Runs blocking I/O, and cuts the connection if that takes too long. */
    private void transfer(SocketChannel channel, Transfer transfer) {
        var finished = new CompletableFuture<Void>();
        Threads.unlessDoneIn(TRANSFER_TIME, finished, () -> Wire.close(channel));
        try {
            transfer.run();
        } catch (Refusal refusal) {
            refuse(channel, refusal);
        } catch (IOException hungUp) {
            Wire.close(channel);
        } finally {
            finished.complete(null);
        }
    }

    @Override
    public void refuse(SocketChannel channel, Refusal refusal) {
        log(channel, refusal);
        try (channel) {
            Wire.write(channel, new byte[0], refusal.getMessage().getBytes(UTF_8));
        } catch (IOException hungUp) {
            // Nobody is left to tell.
        }
    }

    private synchronized void log(SocketChannel channel, Refusal refusal) {
        if (System.nanoTime() - quietUntilNs >= 0) {
            quietUntilNs = System.nanoTime() + LOG_PAUSE.toNanos();
            LOG.warn(
                    "refused a message from {}: {}",
                    channel.socket().getInetAddress().getHostAddress(),
                    Text.printable(refusal.getMessage()));
        }
    }
}
