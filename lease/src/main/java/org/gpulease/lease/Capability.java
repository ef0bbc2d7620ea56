package org.gpulease.lease;

/** A CUDA compute capability, such as 7.0. */
public record Capability(int major, int minor) implements Comparable<Capability> {
    /** For drivers too old to say, and the least that a request can ask. */
    public static final Capability UNKNOWN = new Capability(0, 0);

    @Override
    public int compareTo(Capability other) {
        return major != other.major ? Integer.compare(major, other.major) : Integer.compare(minor, other.minor);
    }

    @Override
    public String toString() {
        return major + "." + minor;
    }
}
