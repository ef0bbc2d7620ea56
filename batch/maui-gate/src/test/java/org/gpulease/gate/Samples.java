package org.gpulease.gate;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpulease.torque.maui.DiskStandIn;
import org.gpulease.torque.maui.GpuCount;
import org.gpulease.torque.maui.PbsNode;

/** Jobs and nodes for tests. */
final class Samples {
    static final ClusterNodes TWO_NODES = new ClusterNodes(List.of(node("n1", 4, 4), node("n2", 4, 4)));

    private Samples() {}

    static PbsNode node(String name, int inService, int free) {
        return new PbsNode(name, true, 8, Set.of("gpulease", "ib"), 4, DiskStandIn.size(new GpuCount(inService, free)));
    }

    /** A queued job with resources such as "nodes=1:gpus=1". */
    static QueuedJob job(String id, String... resources) {
        return alter(new QueuedJob(id, "Q", "batch", "n", "", Map.of()), resources);
    }

    /** The job after {@code qalter -l} of each resource. */
    static QueuedJob alter(QueuedJob job, String... resources) {
        Map<String, String> values = new HashMap<>(job.resources());
        for (String resource : resources) {
            String[] parts = resource.split("=", 2);
            values.put(parts[0], parts[1].contains(",") ? parts[1].replace("\"", "") : parts[1]);
        }
        values.values().removeIf(String::isEmpty);
        return new QueuedJob(job.id(), job.state(), job.queue(), job.holds(), job.comment(), values);
    }

    static QueuedJob with(QueuedJob job, String holds, String comment) {
        return new QueuedJob(job.id(), job.state(), job.queue(), holds, comment, job.resources());
    }

    /** The job as pbs_server would leave it. */
    static QueuedJob after(JobChange change, QueuedJob before) {
        QueuedJob job = before;
        for (int at = 0; at < change.alteration().size(); at += 2) {
            String value = change.alteration().get(at + 1);
            job = change.alteration().get(at).equals("-l")
                    ? alter(job, value)
                    : with(job, job.holds(), value.substring("comment=\"".length(), value.length() - 1));
        }
        return switch (change.hold()) {
            case KEEP -> job;
            case PLACE -> with(job, job.holds().replace("n", "") + "o", job.comment());
            case LIFT -> with(job, job.holds().equals("o") ? "n" : job.holds().replace("o", ""), job.comment());
        };
    }
}
