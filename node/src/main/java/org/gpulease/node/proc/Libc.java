package org.gpulease.node.proc;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import org.jspecify.annotations.Nullable;

/** The system calls that the JDK does not offer. */
final class Libc {
    static {
        Native.register(Libc.class, "c");
    }

    private Libc() {}

    static native int getsockopt(int socket, int level, int name, int[] value, int[] length);

    static native long syscall(long number, long first, long second);

    static native int poll(int[] descriptors, long count, int timeoutMillis);

    static native int eventfd(int initial, int flags);

    static native int eventfd_write(int descriptor, long value);

    static native int eventfd_read(int descriptor, long[] value);

    static native int close(int descriptor);

    static native long syscall(long number, long first, Pointer second, long third);

    static native int open(String path, int flags);

    static native long write(int descriptor, byte[] bytes, long count);

    static native @Nullable Pointer getgrnam(String name);

    static native int malloc_trim(long keep);

    static native int mkfifo(String path, int mode);

    static native int dup2(int from, int to);

    static native String strerror(int errno);

    static native int geteuid();

    static native int umask(int mask);
}
