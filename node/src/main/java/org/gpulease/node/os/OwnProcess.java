package org.gpulease.node.os;

/** This process: its user, its limits and its memory. */
public final class OwnProcess {
    private static final int RLIMIT_NOFILE = 7;

    private OwnProcess() {}

    public static int uid() {
        return Libc.geteuid();
    }

    public static boolean isRoot() {
        return uid() == 0;
    }

    public static long mostOpenFiles() {
        long[] softAndHard = new long[2];
        Libc.getrlimit(RLIMIT_NOFILE, softAndHard);
        return softAndHard[0];
    }

    /** From now on, anyone can read the files that it creates, and only their owner can write them. */
    public static void makeFilesReadable() {
        Libc.umask(0022);
    }

    /** Gives back to the system what is no longer used. It stops all threads for some milliseconds. */
    public static void trimMemory() {
        System.gc();
        Libc.malloc_trim(0);
    }
}
