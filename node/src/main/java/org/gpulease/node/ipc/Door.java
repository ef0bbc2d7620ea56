package org.gpulease.node.ipc;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gpulease.node.accounts.Accounts;
import org.gpulease.node.os.Libc;
import org.gpulease.node.os.OwnProcess;

/**
 * A FIFO that only one user can open. A process of that user knocks by writing its pid and the numbers of three of its
 * descriptors: a pipe with its request, a pipe for the answer, and the door itself. The knock proves nothing, and need
 * not: the request is read from that very process, so the kernel vouches for it as it does for a socket's peer.
 */
public final class Door implements Closeable {
    private static final int OWNER_ONLY = 0600;
    private static final int READ_WRITE_NONBLOCKING = 02 | 04000;

    private final Path path;
    private final Path tail;
    private final int uid;
    private final Pipe.SourceChannel knocks;

    /** Makes it, in a directory that only the daemon can write. */
    public Door(Path dir, int uid) throws IOException {
        this.uid = uid;
        path = dir.resolve(Integer.toUnsignedString(uid));
        tail = path.subpath(path.getNameCount() - 2, path.getNameCount());
        Files.deleteIfExists(path);
        PinnedFile.checked(Libc.mkfifo(path.toString(), OWNER_ONLY));
        Pipe pipe = Pipe.open();
        pipe.sink().close();
        knocks = pipe.source();
        try {
            // With a writer of our own, it shows no end of file between knocks.
            Channels.redirect(knocks, PinnedFile.checked(Libc.open(path.toString(), READ_WRITE_NONBLOCKING)));
            // Last, since from now on its user can make an open wait.
            Files.setAttribute(path, "unix:uid", uid);
        } catch (IOException e) {
            knocks.close();
            throw e;
        }
    }

    /** Whether this process can look into that user's. */
    public static boolean isPossibleFor(int uid) {
        return OwnProcess.isRoot() || uid == Libc.geteuid();
    }

    public int uid() {
        return uid;
    }

    public Pipe.SourceChannel knocks() {
        return knocks;
    }

    /** Joins the two pipes that a knock names: the source has the request, and the sink takes the answer. May block. */
    public Pipe open(int pid, int request, int answer, int door) throws IOException {
        try (var from = new PinnedFile(pid, request);
                var to = new PinnedFile(pid, answer)) {
            // The door comes last: one who has given up closes it first, and may then reuse the other numbers.
            if (!isUsersPipe(from) || !isUsersPipe(to) || !isHeldBy(pid, door)) {
                throw new IOException("that process is not at the door");
            }
            Pipe pipes = Pipe.open();
            try {
                Channels.redirect(pipes.source(), from.open(PinnedFile.READ));
                Channels.redirect(pipes.sink(), to.open(PinnedFile.WRITE));
                return pipes;
            } catch (IOException e) {
                pipes.source().close();
                pipes.sink().close();
                throw e;
            }
        }
    }

    /** Whether the process has it open, as a relay does until it gives up. A container has a path of its own to it. */
    public boolean isHeldBy(int pid, int descriptor) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/" + pid + "/fd/" + descriptor))
                    .endsWith(tail);
        } catch (IOException closed) {
            return false;
        }
    }

    private boolean isUsersPipe(PinnedFile file) throws IOException {
        return file.target().startsWith("pipe:") && file.belongsTo(uid);
    }

    /** May block, if the user's name has never been looked up. */
    public Credentials credentialsOf(int pid) throws IOException {
        return new Credentials(pid, uid, Accounts.lastNameOf(uid));
    }

    @Override
    public void close() throws IOException {
        knocks.close();
    }
}
