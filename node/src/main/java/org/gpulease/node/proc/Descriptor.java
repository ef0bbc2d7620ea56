package org.gpulease.node.proc;

/**
 * An open file of a process.
 *
 * @param target what /proc/PID/fd/N links to
 */
public record Descriptor(int number, String target, boolean readable) {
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
