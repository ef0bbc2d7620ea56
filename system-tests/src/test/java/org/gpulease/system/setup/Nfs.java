package org.gpulease.system.setup;

/** Stands for a network file system. */
public final class Nfs {
    /** Shell commands, for a test's own mount namespace, after which this process reads that all mounts are NFS. */
    public static final String PRETEND =
            "sed -E 's/^(\\S+ \\S+) \\S+/\\1 nfs4/' /proc/mounts >mounts; mount --bind mounts /proc/$$/mounts;";

    private Nfs() {}
}
