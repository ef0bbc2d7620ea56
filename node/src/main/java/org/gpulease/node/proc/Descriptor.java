package org.gpulease.node.proc;

/**
 * An open file of a process.
 *
 * @param target what /proc/PID/fd/N links to
 * @param isReadEnd whether it is the end of a pipe that is read from
 */
public record Descriptor(int number, String target, boolean isReadEnd) {
    public boolean isPipe() {
        return target.startsWith("pipe:");
    }

    /** ksh93 builds its pipelines from socket pairs. */
    public boolean isStream() {
        return isPipe() || target.startsWith("socket:");
    }

    public boolean isFile() {
        return target.startsWith("/") && !target.startsWith("/dev/");
    }

    /** ksh93 captures {@code $(...)} in one. */
    public boolean isUnlinkedFile() {
        return target.endsWith(" (deleted)") && !target.startsWith("/dev/pts/");
    }
}
