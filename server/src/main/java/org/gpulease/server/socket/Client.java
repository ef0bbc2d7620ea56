package org.gpulease.server.socket;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import org.gpulease.node.ipc.Credentials;
import org.gpulease.node.ipc.Door;

/** The process at the far end of a connection. */
public sealed interface Client {
    int uid();

    /** May block. */
    Credentials credentials() throws IOException;

    /** The relay's child, socat. */
    record AtSocket(SocketChannel channel, int uid) implements Client {
        @Override
        public Credentials credentials() throws IOException {
            return Credentials.of(channel);
        }
    }

    /** The relay itself. */
    record AtDoor(Door door, int pid) implements Client {
        @Override
        public int uid() {
            return door.uid();
        }

        @Override
        public Credentials credentials() throws IOException {
            return door.credentialsOf(pid);
        }
    }
}
