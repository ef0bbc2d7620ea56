package org.gpulease.peer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The receiving side, which serves until its thread is interrupted. The port opens when munged answers and the port is
 * free, however much later that is. The handler sees only what root sent, to this node, on this very connection.
 */
public final class MungeServer implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(MungeServer.class);
    private static final long TRANSFER_SECONDS = 30;
    private static final long LONGEST_PAUSE_SECONDS = 10;

    /** Strangers must not be able to fill the log. */
    private static final Duration LOG_PAUSE = Duration.ofSeconds(10);

    private final OwnNames names;
    private final InetSocketAddress address;
    private final Munge munge;
    private final Function<String, CompletableFuture<String>> handler;
    private final Executor workers;
    private long quietUntilNs = System.nanoTime();

    /** The handler is called on a worker. A {@link Failure} from it reaches the sender with its exit code. */
    public MungeServer(
            String nodeName,
            InetSocketAddress address,
            Optional<Path> mungeSocket,
            Function<String, CompletableFuture<String>> handler,
            Executor workers) {
        this.names = new OwnNames(nodeName);
        this.address = address;
        this.munge = new Munge(mungeSocket);
        this.handler = handler;
        this.workers = workers;
    }

    @Override
    public void run() {
        Set<String> logged = new HashSet<>();
        for (long tries = 0; !Thread.currentThread().isInterrupted(); tries++) {
            String obstacle;
            try {
                Credential.selfTest(munge);
                try (var acceptor = new Acceptor(address)) {
                    LOG.info("listening for other nodes on TCP port {}", address.getPort());
                    logged.clear();
                    acceptor.serve(this);
                    return;
                }
            } catch (RejectedException e) {
                obstacle = e.explanation();
            } catch (IOException e) {
                obstacle = "cannot listen on TCP port %d (%s); free it, or give all nodes another peer-port"
                        .formatted(address.getPort(), e.getMessage());
            }
            if (logged.add(obstacle)) {
                LOG.warn("jobs that span nodes cannot use this one for now: {}", Text.printable(obstacle));
            }
            // The pause grows, or a machine that needs no MUNGE would spend most of its idle time here.
            LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(Math.min(1 + tries / 10, LONGEST_PAUSE_SECONDS)));
        }
    }

    /** Checks the credential on the port's thread, so that only root can make this daemon start another. */
    void receive(SocketChannel channel, String greeting, byte[] encoded) throws RejectedException {
        Credential credential = Credential.open(munge, encoded, Credential.Purpose.REQUEST, greeting);
        workers.execute(() -> transfer(channel, () -> handle(channel, credential, Credential.digestOf(encoded))));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The peer gets the outcome.
    private void handle(SocketChannel channel, Credential credential, String requestDigest)
            throws IOException, RejectedException {
        channel.configureBlocking(true);
        if (!names.include(
                credential.subject(), channel.socket().getInetAddress().isLoopbackAddress())) {
            throw new RejectedException(
                    "it is addressed to %s, but reached %s; correct that name's address, or set node-name"
                            .formatted(credential.subject(), names.nodeName()));
        }
        completedFuture(credential.verify(Wire.read(channel, Wire.MOST_MESSAGE_BYTES)))
                .thenCompose(handler)
                .thenApply(text -> new Reply(Credential.SUCCESS, Wire.bytesOf(text, "the reply")))
                .exceptionally(MungeServer::explain)
                .thenAcceptAsync(
                        reply -> transfer(channel, () -> {
                            Wire.write(
                                    channel,
                                    Credential.make(
                                            munge,
                                            Credential.Purpose.REPLY,
                                            reply.subject(),
                                            requestDigest,
                                            reply.text()),
                                    reply.text());
                            channel.close();
                        }),
                        workers);
    }

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Reply(String subject, byte[] text) {}

    private static Reply explain(Throwable thrown) {
        Failure failure = Failure.within(thrown).orElseGet(() -> {
            LOG.error("a peer's request failed", thrown);
            return new Failure("gpuleased failed there; ask the admin to read its log");
        });
        return new Reply(failure.code().name(), failure.getMessage().getBytes(UTF_8));
    }

    private interface Transfer {
        void run() throws IOException, RejectedException;
    }

    /** Runs blocking I/O, and cuts the connection if that takes too long. */
    private void transfer(SocketChannel channel, Transfer transfer) {
        var finished = new CompletableFuture<Void>();
        Wire.closeOnFailure(channel, finished.orTimeout(TRANSFER_SECONDS, TimeUnit.SECONDS));
        try {
            transfer.run();
        } catch (RejectedException e) {
            refuse(channel, e);
        } catch (IOException hungUp) {
            Wire.close(channel);
        } finally {
            finished.complete(null);
        }
    }

    void refuse(SocketChannel channel, RejectedException why) {
        log(channel, why);
        try (channel) {
            Wire.write(channel, new byte[0], why.explanation().getBytes(UTF_8));
        } catch (IOException hungUp) {
            // Nobody is left to tell.
        }
    }

    private synchronized void log(SocketChannel channel, RejectedException why) {
        if (System.nanoTime() - quietUntilNs >= 0) {
            quietUntilNs = System.nanoTime() + LOG_PAUSE.toNanos();
            LOG.warn(
                    "refused a message from {}: {}",
                    channel.socket().getInetAddress().getHostAddress(),
                    Text.printable(why.explanation()));
        }
    }
}
