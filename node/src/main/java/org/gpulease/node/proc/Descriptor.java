package org.gpulease.node.proc;

/**
 * An open file of a process.
 *
 * @param target what /proc/PID/fd/N links to
 * @param isReadEnd whether it is the end of a pipe that is read from
 */
public record Descriptor(int number, String target, boolean isReadEnd) {
    boolean isPipe() {
        return target.startsWith("pipe:");
    }

    /** ksh93 builds its pipelines from socket pairs. */
    boolean isStream() {
        return isPipe() || target.startsWith("socket:");
    }

    /** ksh93 captures {@code $(...)} in one. */
    boolean isUnlinkedFile() {
        return target.endsWith(" (deleted)") && !target.startsWith("/dev/pts/");
    }
}
