package org.gpulease.server.store;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.api.Failure;
import org.gpulease.api.Ranges;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Custody;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.Tenure;

/**
 * A lease file's name says enough to honour the lease if its content cannot be read: {@code GPUS+job+JOBID}, or {@code
 * GPUS+shell|run+PID@START+UID+ID+POOL}.
 */
final class LeaseFileName {
    private static final Pattern NAME = Pattern.compile(
            "(?<gpus>\\d{1,4}(?:[,-]\\d{1,4})*)\\+(?:job\\+(?<job>[^+]+)"
                    + "|(?<kind>shell|run)\\+(?<owner>\\d{1,9}@\\d{1,18})\\+(?<uid>-?\\d{1,10})\\+(?<id>(?<call>\\d{1,9}@\\d{1,18})-\\d+)\\+(?<pool>[^+]*))");

    private static final int LONGEST = 255;

    private LeaseFileName() {}

    static String of(Lease lease) {
        String plain = of(lease, Gpu.indices(lease.gpus()));
        // The MIG instances of a whole node fit only as ranges.
        return plain.length() <= LONGEST
                ? plain
                : of(lease, Ranges.of(lease.gpus().stream().map(Gpu::index).toList()));
    }

    private static String of(Lease lease, String gpus) {
        if (lease.owner() instanceof Owner.Program owner) {
            return String.join(
                    "+",
                    gpus,
                    owner.isPool() ? "run" : "shell",
                    owner.process().toString(),
                    Integer.toString(owner.uid()),
                    lease.id(),
                    lease.pool().orElse(""));
        }
        return gpus + "+job+" + ((Owner.Job) lease.owner()).jobId();
    }

    private static List<Gpu> gpus(String ranges) {
        try {
            return Ranges.numbers(ranges).stream()
                    .distinct()
                    .sorted()
                    .map(Gpu::unopened)
                    .toList();
        } catch (Failure malformed) {
            return List.of();
        }
    }

    /** The lease as far as the name tells it, or empty if the file is not one of ours. */
    static Optional<Lease> parse(String name, IntFunction<Optional<ComputeMode>> usualMode) {
        Matcher parts = NAME.matcher(name);
        List<Gpu> gpus = parts.matches() ? gpus(parts.group("gpus")) : List.of();
        if (gpus.isEmpty()) {
            return Optional.empty();
        }
        Optional<ComputeMode> mode = usualMode.apply(gpus.size());
        String job = parts.group("job");
        if (job != null) {
            return Optional.of(Lease.ofJob(new Owner.Job(job), Lease.UNKNOWN_USER, gpus, mode, Instant.now()));
        }
        int uid = (int) Long.parseLong(parts.group("uid"));
        var owner = new Owner.Program(
                ProcessId.parse(parts.group("owner")),
                uid,
                "process",
                parts.group("kind").equals("run"),
                Custody.ofCall(ProcessId.parse(parts.group("call"))));
        Optional<String> pool = StoredLease.unlessEmpty(parts.group("pool"));
        return Optional.of(new Lease(
                parts.group("id"),
                Lease.UNKNOWN_USER,
                owner,
                gpus,
                pool,
                pool.isEmpty() ? mode : Optional.empty(),
                Instant.now(),
                Tenure.PLAIN));
    }
}
