package org.gpulease.node.ipc;

import com.sun.jna.Native;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gpulease.node.os.Libc;
import org.gpulease.node.proc.Descriptor;

/** Another process's open file, held without being opened, so that it cannot be swapped between a check and a use. */
final class PinnedFile implements Closeable {
    static final int READ = 0;
    static final int WRITE = 01;

    private static final int PATH_ONLY = 010000000;
    private static final int NONBLOCKING_NOT_CONTROLLING = 04000 | 0400;

    private final int descriptor;
    private final Path path;

    PinnedFile(int pid, int number) throws IOException {
        descriptor = checked(Libc.open("/proc/" + pid + "/fd/" + number, PATH_ONLY));
        path = Path.of("/proc/self/fd/" + descriptor);
    }

    Path path() {
        return path;
    }

    /** As in {@link Descriptor#target}. */
    String target() throws IOException {
        return Files.readSymbolicLink(path).toString();
    }

    /** May block on a network file system. */
    boolean belongsTo(int uid) throws IOException {
        return Files.getAttribute(path, "unix:uid").equals(uid);
    }

    /** Gives a descriptor that waits for neither data nor room. */
    int open(int flags) throws IOException {
        return checked(Libc.open(path.toString(), flags | NONBLOCKING_NOT_CONTROLLING));
    }

    static int checked(int result) throws IOException {
        if (result < 0) {
            throw new IOException("errno " + Native.getLastError());
        }
        return result;
    }

    @Override
    public void close() {
        Libc.close(descriptor);
    }
}
