package org.gpulease.server.peer;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.gpulease.api.Text;
import org.gpulease.server.core.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries messages over TCP, vouched for by MUNGE. {@link Wire} describes an exchange. */
public final class MungeCourier implements Courier, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(MungeCourier.class);
    private static final long LONGEST_PAUSE_SECONDS = 10;
    private static final Duration CLOSING_TIME = Duration.ofSeconds(1);

    private final InetSocketAddress address;
    private final Munge munge;
    private final Executor workers = Threads.elastic("peer-exchange");
    private final Thread listener;

    MungeCourier(
            String nodeName,
            InetSocketAddress address,
            Optional<Path> mungeSocket,
            Function<String, CompletableFuture<String>> handler) {
        this.address = address;
        munge = new Munge(mungeSocket);
        var receiver = new Receiver(munge, new OwnNames(nodeName), handler, workers);
        listener = Threads.start("peer-listener", () -> listen(receiver));
    }

    /**
     * Returns at once. The port opens when munged answers and the port is free, however much later that is.
     *
     * @param handler gives the reply to a message, and is called on several threads. A {@link
     *     org.gpulease.api.Failure} from it reaches the sender with its exit code.
     */
    public static MungeCourier start(
            String nodeName,
            int port,
            Optional<Path> mungeSocket,
            Function<String, CompletableFuture<String>> handler) {
        return new MungeCourier(nodeName, new InetSocketAddress(port), mungeSocket, handler);
    }

    /** A courier that only sends, and so opens no port. */
    public static Courier sender(int port, Optional<Path> mungeSocket) {
        var munge = new Munge(mungeSocket);
        Executor workers = Threads.elastic("peer-exchange");
        return (host, message, allowed) -> new Errand(munge, host, port, allowed).start(message, workers);
    }

    /** Why this process cannot use MUNGE, if it cannot. Blocks. */
    public static Optional<String> tryMunge(Optional<Path> mungeSocket) {
        try {
            sealAndOpen(new Munge(mungeSocket));
            return Optional.empty();
        } catch (Refusal refusal) {
            return Optional.of(refusal.getMessage());
        }
    }

    /** The whole way round, which also shows that this process is root, and loads what a request needs. */
    private static void sealAndOpen(Munge munge) throws Refusal {
        Seal.open(munge, Seal.make(munge, Seal.Kind.REPLY, "", "", new byte[0]), Seal.Kind.REPLY, "");
    }

    @Override
    public CompletableFuture<String> send(String host, String message, Duration allowed) {
        return new Errand(munge, host, address.getPort(), allowed).start(message, workers);
    }

    private void listen(Receiver receiver) {
        Set<String> logged = new HashSet<>();
        long tries = 0;
        while (!Thread.currentThread().isInterrupted()) {
            String obstacle;
            try {
                sealAndOpen(munge);
                try (var lobby = new Lobby(address)) {
                    LOG.info("listening for other nodes on TCP port {}", address.getPort());
                    logged.clear();
                    lobby.serve(receiver);
                    return;
                }
            } catch (Refusal refusal) {
                obstacle = refusal.getMessage();
            } catch (IOException e) {
                obstacle = "cannot listen on TCP port %d (%s); free it, or give all nodes another peer-port"
                        .formatted(address.getPort(), e.getMessage());
            }
            if (logged.add(obstacle)) {
                LOG.warn("jobs that span nodes cannot use this one for now: {}", Text.printable(obstacle));
            }
            // A machine that needs no MUNGE would otherwise spend most of its idle time here.
            LockSupport.parkNanos(Math.min(1 + tries++ / 10, LONGEST_PAUSE_SECONDS)
                    * Duration.ofSeconds(1).toNanos());
        }
    }

    /** Closes the port. Exchanges that are under way run to their end. */
    @Override
    public void close() {
        listener.interrupt();
        try {
            listener.join(CLOSING_TIME.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
