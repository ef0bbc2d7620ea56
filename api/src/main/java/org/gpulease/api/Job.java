package org.gpulease.api;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.gpulease.lease.job.JobRun;
import org.gpulease.lease.job.JobRun.HostSlots;

/**
 * One run of a batch job.
 *
 * @param system the {@link BatchSystem#name} of its batch system
 * @param name what its user called it, cut to a length that suits a table; or ""
 * @param hosts in node-file order, each once, named as in the node file
 * @param motherSuperior the one of {@code hosts} that runs the hooks and the script
 * @param gpuFile where the mother superior's $PBS_GPUFILE belongs
 * @param jobFile the file that the mother superior's MOM keeps while it has the job; {@link #NO_FILE} in other systems
 */
public record Job(
        String system,
        String id,
        String name,
        String user,
        List<HostSlots> hosts,
        String motherSuperior,
        Path gpuFile,
        Path jobFile) {

    public static final Path NO_FILE = Path.of("");

    private static final int LONGEST_NAME = 128;

    public Job {
        hosts = List.copyOf(hosts);
        name = shortened(name);
        if (!isId(id)) {
            throw Failure.usage("'" + id + "' is not a job id; only the batch system should run this hook");
        }
        if (hosts.stream().noneMatch(host -> host.name().equals(motherSuperior))) {
            throw new IllegalArgumentException(motherSuperior + " is not a host of job " + id);
        }
    }

    /** A job that has this host alone, as far as is known. */
    public static Job onOneHost(
            String system, String id, String name, String user, String host, Path gpuFile, Path jobFile) {
        return new Job(system, id, name, user, List.of(new HostSlots(host, 1)), host, gpuFile, jobFile);
    }

    /** The indices of each of its hosts, in node-file order. */
    public Map<String, List<Integer>> inOrder(Map<String, List<Integer>> indicesByHost) {
        Map<String, List<Integer>> inOrder = new LinkedHashMap<>();
        hosts.forEach(host -> inOrder.put(host.name(), indicesByHost.getOrDefault(host.name(), List.of())));
        return inOrder;
    }

    public static String shortened(String name) {
        return name.codePointCount(0, name.length()) > LONGEST_NAME
                ? name.substring(0, name.offsetByCodePoints(0, LONGEST_NAME))
                : name;
    }

    /** Whether the text is safe to name a file with. */
    public static boolean isId(String text) {
        return JobRun.isId(text);
    }
}
