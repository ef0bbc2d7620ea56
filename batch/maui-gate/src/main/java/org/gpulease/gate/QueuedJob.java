package org.gpulease.gate;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpulease.api.Job;

/**
 * What the gate reads of a job.
 *
 * @param holds Torque's letters for them
 * @param resources as {@link GpuRequest#read} takes them
 */
record QueuedJob(String id, String state, String queue, String holds, String comment, Map<String, String> resources) {
    private static final String RESOURCE = "Resource_List.";

    QueuedJob {
        resources = Map.copyOf(resources);
    }

    static QueuedJob of(Map<String, String> attributes) {
        Map<String, String> resources = new HashMap<>();
        attributes.forEach((name, value) -> {
            if (name.startsWith(RESOURCE)) {
                resources.put(name.substring(RESOURCE.length()), value);
            }
        });
        resources.put("x", attributes.getOrDefault("x", ""));
        resources.put("L", attributes.getOrDefault("L_Request", ""));
        return new QueuedJob(
                attributes.getOrDefault("Job_Id", ""),
                attributes.getOrDefault("job_state", ""),
                attributes.getOrDefault("queue", ""),
                attributes.getOrDefault("Hold_Types", ""),
                attributes.getOrDefault("comment", "").strip(),
                resources);
    }

    /** Whether this names one job. An array's tasks are taken one by one, as Maui takes them. */
    static boolean isSingle(String id) {
        return Job.isId(id) && !id.contains("[]");
    }

    boolean waits() {
        return isSingle(id) && List.of("Q", "H", "W").contains(state);
    }

    boolean hasOperatorHold() {
        return holds.contains("o");
    }
}
