package org.gpulease.server.socket;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.HashSet;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.node.ipc.Door;
import org.gpulease.server.threads.Threads;

/**
 * The thread that serves one user's door while it is in use. No other may open, read, write or close that user's pipes:
 * all four wait for a pipe's lock, even with O_NONBLOCK, and a splice(2) holds that for as long as the user likes.
 */
final class Doorkeeper {
    private static final Pattern KNOCK = Pattern.compile("(?m)^(\\d{1,7}) (\\d{1,7}) (\\d{1,7}) (\\d{1,7})\n");
    private static final Duration LINGER = Duration.ofMinutes(1);

    private final Door door;
    private final Intake intake;
    private final Selector selector = Selector.open();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    /** Holds a whole request, or far more knocks than come at once: a relay knocks only at an empty door. */
    private final byte[] buffer = new byte[4096];
    /** A process gets one connection however often it knocks, or a loop could use up the daemon's descriptors. */
    private final Set<Integer> connectedPids = new HashSet<>();

    private long lastKnockNs = System.nanoTime();
    private volatile boolean stopped;

    Doorkeeper(Door door, Intake intake) throws IOException {
        this.door = door;
        this.intake = intake;
    }

    /** Completes when its thread has ended. */
    CompletableFuture<Void> start() {
        var left = new CompletableFuture<Void>();
        Threads.start("door-" + Integer.toUnsignedString(door.uid()), () -> {
            try (selector) {
                door.knocks().register(selector, SelectionKey.OP_READ);
                while (!stopped && isNeeded()) {
                    selector.select(this::ready, LINGER.toMillis());
                    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
                        task.run();
                    }
                }
            } catch (IOException doorClosed) {
                // The daemon is stopping.
            }
            left.complete(null);
        });
        return left;
    }

    void stop() {
        stopped = true;
        selector.wakeup();
    }

    private boolean isNeeded() {
        return !connectedPids.isEmpty() || System.nanoTime() - lastKnockNs < LINGER.toNanos();
    }

    private void execute(Runnable task) {
        tasks.add(task);
        selector.wakeup();
    }

    private void ready(SelectionKey key) {
        if (key.attachment() instanceof Connection connection) {
            intake.serve(key, connection, buffer);
            return;
        }
        lastKnockNs = System.nanoTime();
        Matcher knock = KNOCK.matcher(knocks());
        while (knock.find()) {
            int pid = Integer.parseInt(knock.group(1));
            if (!connectedPids.contains(pid)) {
                admit(
                        pid,
                        Integer.parseInt(knock.group(2)),
                        Integer.parseInt(knock.group(3)),
                        Integer.parseInt(knock.group(4)));
            }
        }
    }

    private String knocks() {
        try {
            return new String(buffer, 0, Math.max(door.knocks().read(ByteBuffer.wrap(buffer)), 0), UTF_8);
        } catch (IOException doorClosed) {
            return "";
        }
    }

    private void admit(int pid, int request, int answer, int held) {
        try {
            Pipe pipes = door.open(pid, request, answer, held);
            var connection =
                    new Connection(selector, pipes.source(), pipes.sink(), new Client.AtDoor(door, pid), this::execute);
            connectedPids.add(pid);
            Threads.whenDone(connection.closed(), () -> connectedPids.remove(pid));
            intake.greet(connection);
            // One who gives up lets go of the door and then looks for the greeting, so no request is served twice.
            if (!door.isHeldBy(pid, held)) {
                connection.closeNow();
            }
        } catch (IOException goneOrElsewhere) {
            // The process has gone, or is in another pid namespace.
        }
    }
}
