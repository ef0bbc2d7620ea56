package org.gpulease.server.socket;

import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.gpulease.node.proc.Door;

/**
 * The quick way in, for users who have once come through the socket. Whatever goes wrong here, the relay hears nothing
 * and takes the socket. For the socket's thread, which only notices a first knock and calls a {@link Doorkeeper}.
 */
final class Doors {
    private static final int MOST_DOORS = 1024;

    private final Path dir;
    private final Selector selector;
    private final Intake intake;
    private final Map<Integer, Door> byUid = new HashMap<>();
    private final Map<Door, Doorkeeper> latestKeepers = new HashMap<>();

    Doors(Path dir, Selector selector, Intake intake) {
        this.dir = dir;
        this.selector = selector;
        this.intake = intake;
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

    void answer(SelectionKey key, Door door) {
        try {
            var keeper = new Doorkeeper(door, intake);
            latestKeepers.put(door, keeper);
            Keys.ignoreUntil(key, keeper.start());
        } catch (IOException noDescriptors) {
            Keys.rest(key);
        }
    }

    void close() throws IOException {
        latestKeepers.values().forEach(Doorkeeper::stop);
        for (Door door : byUid.values()) {
            door.close();
        }
    }
}
