package org.gpulease.server.socket;

import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.gpulease.node.ipc.Door;
import org.gpulease.server.threads.Threads;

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
    private final Set<Doorkeeper> keepers = ConcurrentHashMap.newKeySet();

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
            door.knocks().configureBlocking(false).register(selector, SelectionKey.OP_READ, door);
            byUid.put(uid, door);
        } catch (IOException noRoom) {
            // The user's next call tries again.
        }
    }

    void answer(SelectionKey key, Door door) {
        try {
            var keeper = new Doorkeeper(door, intake);
            keepers.add(keeper);
            CompletableFuture<Void> left = keeper.start();
            Threads.whenDone(left, () -> keepers.remove(keeper));
            SelectionKeys.ignoreUntil(key, left);
        } catch (IOException noDescriptors) {
            SelectionKeys.rest(key);
        }
    }

    /** Gives each user a new door, and returns the old ones. */
    List<Door> renew() {
        List<Door> old = List.copyOf(byUid.values());
        byUid.clear();
        for (Door door : old) {
            door.knocks().keyFor(selector).cancel();
            makeFor(door.uid());
        }
        return old;
    }

    /** Closes it on a thread of its own, since its user can make that block. */
    static void closeAside(Door door) {
        Threads.start("door", () -> {
            try {
                door.close();
            } catch (IOException alreadyGone) {
                // The descriptor is freed all the same.
            }
        });
    }

    void close() throws IOException {
        keepers.forEach(Doorkeeper::stop);
        for (Door door : byUid.values()) {
            door.close();
        }
    }
}
