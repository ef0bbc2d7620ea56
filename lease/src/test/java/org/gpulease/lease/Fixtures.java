package org.gpulease.lease;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.gpulease.lease.Request.Manner;

/** Hardware and requests as data. */
final class Fixtures {
    private Fixtures() {}

    /** Even indices are V100s, and odd ones A100s. */
    static Gpu gpu(int index) {
        return new Gpu(index, "GPU-" + index, index, index % 2 == 0 ? "V100" : "A100", 16L << 30, new Capability(7, 0));
    }

    static GpuFilter model(String name) {
        return new GpuFilter(name, 0, Capability.UNKNOWN, Set.of());
    }

    static Request request(String id, int count, GpuFilter filter, Manner manner, Optional<String> pool, long arrival) {
        boolean shared = id.startsWith("shared");
        var custody = Custody.ofCall(new ProcessId(2, 2));
        Owner owner = id.startsWith("job")
                ? new Owner.Job(id)
                : new Owner.Program(new ProcessId(1, 1), 1000, "sh", true, custody);
        Optional<String> job = id.startsWith("job") ? Optional.of(id) : Optional.empty();
        Optional<ComputeMode> mode =
                Optional.of(shared || arrival % 3 == 0 ? ComputeMode.DEFAULT : ComputeMode.EXCLUSIVE_PROCESS);
        return new Request(
                id,
                id.startsWith("capped") ? "bob" : "alice",
                owner,
                count,
                filter,
                mode,
                pool,
                job,
                manner,
                Instant.ofEpochSecond(arrival),
                new Tenure(shared, Optional.empty()),
                id.startsWith("capped") ? 2 : Request.NO_QUOTA,
                Set.of());
    }

    static Holdings holdings(Holdings.Kind kind, List<String> leaseIds) {
        return new Holdings(
                leaseIds.stream().map(id -> new Holdings.Holding(id, kind)).toList());
    }
}
