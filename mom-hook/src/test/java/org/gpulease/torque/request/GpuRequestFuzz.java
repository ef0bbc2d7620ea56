package org.gpulease.torque.request;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpulease.api.Failure;
import org.gpulease.api.config.ImpliedGpus;
import org.gpulease.lease.job.JobRun.HostSlots;
import org.gpulease.torque.maui.DiskStandIn;

/** A job's resources, one NAME=VALUE a line: the request, each host's share, and the form that the gate stores. */
public final class GpuRequestFuzz {
    private static final List<HostSlots> HOSTS =
            List.of(new HostSlots("n1", 4), new HostSlots("n2.site", 2), new HostSlots("n3", 8));

    private GpuRequestFuzz() {}

    public static void fuzzerTestOneInput(byte[] input) {
        Map<String, String> resources = new HashMap<>();
        new String(input, UTF_8)
                .lines()
                .map(line -> line.split("=", 2))
                .filter(pair -> pair.length == 2)
                .forEach(pair -> resources.put(pair[0], pair[1]));
        try {
            GpuRequest request = GpuRequest.read(resources, "batch", ImpliedGpus.NONE);
            if (request.asksForGpus()) {
                checkStored(resources, request);
                checkShares(request, HOSTS.subList(0, 1 + input.length % HOSTS.size()));
            }
        } catch (Failure refusal) {
            assertFalse(refusal.getMessage().isBlank());
        }
    }

    private static void checkStored(Map<String, String> resources, GpuRequest request) {
        Submission original = Submission.current(resources).original();
        Map<String, String> stored = new HashMap<>(resources);
        stored.put("nodes", request.nodes().withoutGpus(Submission.READY_PROPERTY));
        stored.put("gres", original.storedGres());
        stored.put("file", DiskStandIn.file(request));
        GpuRequest again = GpuRequest.read(stored, "batch", ImpliedGpus.NONE);
        // The gate holds a job whose own values have the stored form's separator.
        if (resources.values().stream().noneMatch(value -> value.contains(";"))) {
            assertEquals(request, again);
        }
    }

    private static void checkShares(GpuRequest request, List<HostSlots> hosts) {
        long asked = (long) request.perHost() * hosts.size()
                + request.nodes().parts().stream()
                        .mapToLong(part -> (long) part.count() * part.gpus())
                        .sum();
        assertEquals(
                asked,
                request.shares(hosts).values().stream()
                        .mapToLong(count -> count)
                        .sum());
    }
}
