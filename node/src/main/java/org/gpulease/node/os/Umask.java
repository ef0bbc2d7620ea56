package org.gpulease.node.os;

/** The mask on the modes of the files that this process creates. */
public final class Umask {
    private Umask() {}

    /** From now on, anyone can read them and only their owner can write them. */
    public static void worldReadable() {
        Libc.umask(0022);
    }
}
