package org.gpulease.commands;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import org.gpulease.api.Describe;
import org.gpulease.api.NodeStatus;
import org.gpulease.api.Text;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.Request;

/** The node's status for programs. Users' scripts read these names. */
final class StatusJson {
    private static final JSON WRITER = JSON.std.with(JSON.Feature.PRETTY_PRINT_OUTPUT);

    private StatusJson() {}

    static String of(NodeStatus status) {
        Map<String, Object> node = new LinkedHashMap<>();
        node.put("node", status.node());
        node.put("simulated", status.simulated().isPresent());
        status.driverFault().ifPresent(fault -> node.put("driverFault", fault));
        node.put("gpus", status.gpus().stream().map(StatusJson::gpu).toList());
        node.put("waiting", status.waiting().stream().map(StatusJson::waiter).toList());
        try {
            return WRITER.asString(node) + "\n";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Map<String, Object> gpu(GpuStatus status) {
        Map<String, Object> gpu = new LinkedHashMap<>();
        gpu.put("index", status.gpu().index());
        gpu.put("uuid", status.gpu().uuid());
        gpu.put("minor", status.gpu().minor());
        gpu.put("name", status.gpu().name());
        gpu.put("memoryMiB", status.gpu().memoryBytes() >> 20);
        gpu.put("capability", status.gpu().capability().toString());
        gpu.put("state", status.state().toString());
        gpu.put("reason", Text.printable(Describe.reason(status)));
        gpu.put("computeMode", status.mode().map(ComputeMode::toString).orElse("unknown"));
        gpu.put("processes", status.processes());
        gpu.put("leases", status.leases().stream().map(StatusJson::lease).toList());
        return gpu;
    }

    private static Map<String, Object> lease(Lease held) {
        Map<String, Object> lease = party(held.user(), held.owner(), held.since());
        lease.put("shared", held.tenure().shared());
        held.tenure()
                .timeLimit()
                .ifPresent(limit -> lease.put("until", held.since().plus(limit).toString()));
        return lease;
    }

    private static Map<String, Object> waiter(Request request) {
        Map<String, Object> waiter = party(request.user(), request.owner(), request.arrival());
        waiter.put("count", request.count());
        return waiter;
    }

    private static Map<String, Object> party(String user, Owner owner, Instant since) {
        Map<String, Object> party = new LinkedHashMap<>();
        party.put("user", user);
        if (owner instanceof Owner.Program program) {
            party.put("pid", program.process().pid());
        } else {
            party.put("job", ((Owner.Job) owner).jobId());
        }
        party.put("since", since.toString());
        return party;
    }
}
