package org.gpulease.node.os;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import org.jspecify.annotations.Nullable;

/** The system calls that the JDK does not offer. */
public final class Libc {
    static {
        Native.register(Libc.class, "c");
    }

    private Libc() {}

    public static native int getsockopt(int socket, int level, int name, int[] value, int[] length);

    public static native long syscall(long number, long first, long second);

    public static native int poll(int[] descriptors, long count, int timeoutMillis);

    public static native int eventfd(int initial, int flags);

    public static native int eventfd_write(int descriptor, long value);

    public static native int eventfd_read(int descriptor, long[] value);

    public static native int close(int descriptor);

    public static native long syscall(long number, long first, Pointer second, long third);

    public static native int open(String path, int flags);

    public static native long write(int descriptor, byte[] bytes, long count);

    public static native @Nullable Pointer getgrnam(String name);

    static native int malloc_trim(long keep);

    public static native int mkfifo(String path, int mode);

    public static native int dup2(int from, int to);

    public static native String strerror(int errno);

    public static native int geteuid();

    static native int umask(int mask);

    static native int getrlimit(int resource, long[] limits);
}
