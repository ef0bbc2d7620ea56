package org.gpulease.gpufile;

/** The two forms of an MPI launcher's host file. */
public final class HostFile {
    private HostFile() {}

    /** What starts this many ranks on the host: Open MPI's {@code slots=}, or the name once for each. */
    public static String lines(String host, int ranks, boolean slots) {
        return slots ? host + " slots=" + ranks + "\n" : (host + "\n").repeat(ranks);
    }
}
