package org.gpulease.torque.maui;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.torque.request.GpuRequest;
import org.gpulease.torque.request.NodeSpec;

/**
 * Stock Maui cannot count GPUs but can count disk, so nodes report their GPUs as {@code size=} and jobs ask for them
 * as {@code file=}. This is all of that arithmetic.
 */
public final class DiskStandIn {
    /** Maui adds up all nodes' disk in an int. Past this it defers every job that has to wait. */
    public static final long MOST_CLUSTER_MB = Integer.MAX_VALUE;

    private static final long MB_PER_GPU = 1_000_000;

    /** Room for CPU jobs' own {@code file=}. It also keeps the free amount above 0, at which Maui forgets the total. */
    private static final long SPARE_MB = MB_PER_GPU / 2;

    /** {@code file=} is also a job's file-size limit. Maui keeps only the low 32 bits, so this lifts the limit alone. */
    private static final long UNSEEN_MB = 1L << 32;

    private static final Pattern SIZE = Pattern.compile("([0-9]{1,15})([km])b:([0-9]{1,15})\\2b");

    private DiskStandIn() {}

    /** The {@code file=} of a job that Maui is to count no GPUs for. Unsetting it would leave Maui's old count. */
    public static String noFile() {
        return UNSEEN_MB + "mb";
    }

    /**
     * The job's {@code file=}, which Maui takes once for each processor. It is rounded down, and is the smallest that
     * any part needs, so that a job which fits is never kept out; the node makes the exact count.
     */
    public static String file(GpuRequest request) {
        long perTask = request.nodes().parts().stream()
                .mapToLong(part -> MB_PER_GPU * gpusPerChunk(request, part) / part.ppn())
                .min()
                .orElseThrow();
        return (UNSEEN_MB + perTask) + "mb";
    }

    /** How many GPUs Maui is to set aside for each chunk of the part. */
    public static int gpusPerChunk(GpuRequest request, NodeSpec.Part part) {
        return Math.max(part.gpus(), request.perHost());
    }

    /** How many processors of CPU jobs with this {@code file=} fit on a node before Maui takes from its GPUs. */
    static long tasksBesideGpus(long fileBytes) {
        return SPARE_MB / Math.max(1, fileBytes >> 20);
    }

    /** The value of a node's {@code size=}. */
    public static String size(GpuCount capacity) {
        return megabytes(capacity.free()) + "mb:" + megabytes(capacity.inService()) + "mb";
    }

    private static long megabytes(int gpus) {
        return gpus * MB_PER_GPU + SPARE_MB;
    }

    /** Reads what {@link #size} wrote; empty for a real disk's size, which Torque gives in kb. */
    public static Optional<GpuCount> capacity(String size) {
        Matcher parts = SIZE.matcher(size);
        return parts.matches() && parts.group(2).equals("m")
                ? Optional.of(new GpuCount(gpus(parts.group(3)), gpus(parts.group(1))))
                : Optional.empty();
    }

    private static int gpus(String megabytes) {
        return (int) (Long.parseLong(megabytes) / MB_PER_GPU);
    }

    /** Whether nodes with these sizes are more than Maui can add up. */
    public static boolean overflows(Stream<String> sizes) {
        return sizes.mapToLong(DiskStandIn::totalMb).sum() > MOST_CLUSTER_MB;
    }

    /** What a node's {@code size=}, ours or a real disk's, adds to Maui's sum. */
    public static long totalMb(String size) {
        Matcher parts = SIZE.matcher(size);
        return parts.matches()
                ? Long.parseLong(parts.group(3)) >> (parts.group(2).equals("k") ? 10 : 0)
                : 0;
    }
}
