package org.gpulease.node.ipc;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import org.gpulease.node.accounts.Accounts;
import org.gpulease.node.os.Libc;

/** Who is at the other end of a Unix socket or a {@link Door}, as the kernel reports it. */
public record Credentials(int pid, int uid, String user) {

    /** May block, if the user's name has never been looked up. */
    public static Credentials of(SocketChannel channel) throws IOException {
        int[] pidUidGid = peerOf(channel);
        // Once it is closed, its descriptor may be another caller's.
        if (!channel.isOpen()) {
            throw new ClosedChannelException();
        }
        return new Credentials(pidUidGid[0], pidUidGid[1], Accounts.lastNameOf(pidUidGid[1]));
    }

    public static int uidOf(SocketChannel channel) throws IOException {
        return peerOf(channel)[1];
    }

    private static int[] peerOf(SocketChannel channel) throws IOException {
        // The JDK gives the user but not the pid.
        int solSocket = 1;
        int soPeerCred = Platform.isPPC() ? 21 : 17;
        int[] pidUidGid = new int[3];
        if (Libc.getsockopt(Channels.descriptorOf(channel), solSocket, soPeerCred, pidUidGid, new int[] {12}) != 0) {
            throw new IOException("SO_PEERCRED failed with errno " + Native.getLastError());
        }
        return pidUidGid;
    }

    /** Root, or the user that this process runs as. */
    public boolean isAdmin() {
        return uid == 0 || uid == Libc.geteuid();
    }
}
