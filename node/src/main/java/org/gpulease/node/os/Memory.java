package org.gpulease.node.os;

/** This process's memory. */
public final class Memory {
    private Memory() {}

    /** Gives back to the system what is no longer used. It stops all threads for some milliseconds. */
    public static void giveBack() {
        System.gc();
        Libc.malloc_trim(0);
    }
}
