package org.gpulease.server.socket;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.node.proc.Door;

/**
 * The quick way in, for users who have once come through the socket. Whatever goes wrong here, the relay hears nothing
 * and takes the socket. For the selector's thread.
 */
final class Doors {
    private static final int MOST_DOORS = 1024;
    private static final Pattern KNOCK = Pattern.compile("(?m)^(\\d{1,7}) (\\d{1,7}) (\\d{1,7}) (\\d{1,7})\n");

    private final Path dir;
    private final Selector selector;
    private final Consumer<Connection> greeter;
    private final Map<Integer, Door> byUid = new HashMap<>();
    /** A relay knocks only at an empty door, so few knocks come at once. */
    private final ByteBuffer buffer = ByteBuffer.allocate(1024);

    Doors(Path dir, Selector selector, Consumer<Connection> greeter) {
        this.dir = dir;
        this.selector = selector;
        this.greeter = greeter;
    }

    void makeFor(int uid) {
        if (byUid.containsKey(uid) || byUid.size() >= MOST_DOORS || !Door.isPossibleFor(uid)) {
            return;
        }
        try {
            var door = new Door(dir, uid);
            byUid.put(uid, door);
            door.knocks().configureBlocking(false).register(selector, SelectionKey.OP_READ, door);
        } catch (IOException noRoom) {
            // The user's next call tries again.
        }
    }

    void answer(Door door) {
        Matcher knock = KNOCK.matcher(read(door));
        while (knock.find()) {
            int pid = Integer.parseInt(knock.group(1));
            int held = Integer.parseInt(knock.group(4));
            try {
                Pipe pipes = door.open(pid, Integer.parseInt(knock.group(2)), Integer.parseInt(knock.group(3)), held);
                var connection = new Connection(selector, pipes.source(), pipes.sink(), new Peer.AtDoor(door, pid));
                greeter.accept(connection);
                // One who gives up lets go of the door and then looks for the greeting, so no request is served twice.
                if (!door.isHeldBy(pid, held)) {
                    connection.close();
                }
            } catch (IOException goneOrElsewhere) {
                // As from another pid namespace.
            }
        }
    }

    private String read(Door door) {
        try {
            return new String(buffer.array(), 0, Math.max(door.knocks().read(buffer.clear()), 0), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void close() throws IOException {
        for (Door door : byUid.values()) {
            door.close();
        }
    }
}
