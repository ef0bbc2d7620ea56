package org.gpulease.torque.hooks;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpulease.api.Caller;
import org.gpulease.api.Job;
import org.gpulease.batch.Hooks;

/**
 * What pbs_mom told the prologue.
 *
 * @param script where the job's script is, or would be if it had one; Torque 5.0.0 and earlier do not say
 */
record PrologueCall(
        boolean interactive,
        String jobId,
        String user,
        String name,
        String queue,
        Map<String, String> resources,
        Optional<Path> script,
        Optional<Path> nodeFile,
        String motherSuperior) {

    /** Reads "interactive" or "batch", then Torque's own: id, user, group, name, resources, queue, account, script. */
    static PrologueCall of(Caller caller, List<String> arguments) {
        if (arguments.size() < 7 || !Job.isId(arguments.get(1))) {
            throw Hooks.misuse("these are not the arguments of a job's prologue", "pbs_mom");
        }
        Map<String, String> resources = listed(arguments.get(5));
        caller.variable("PBS_RESOURCE_NODES").ifPresent(value -> resources.put("nodes", value));
        caller.variable("PBS_RESOURCE_GRES").ifPresent(value -> resources.put("gres", value));
        return new PrologueCall(
                arguments.get(0).equals("interactive"),
                arguments.get(1),
                arguments.get(2),
                arguments.get(4),
                arguments.get(6),
                resources,
                arguments.stream()
                        .skip(8)
                        .findFirst()
                        .filter(path -> path.endsWith(".SC"))
                        .map(Path::of),
                caller.variable("PBS_NODEFILE").map(Path::of),
                caller.variable("PBS_MSHOST").orElse(""));
    }

    /**
     * Torque joins the resources with commas and quotes nothing, so what follows the free text of {@code other=} may be
     * more of it. The variables give {@code nodes=} and {@code gres=} for certain, and whole.
     */
    private static Map<String, String> listed(String list) {
        Map<String, String> resources = new HashMap<>();
        boolean hasNcpus = ("," + list).contains(",ncpus=");
        for (String item : list.split(",", -1)) {
            String[] pair = item.split("=", 2);
            boolean doubtful = pair[0].equals("gpus") && resources.containsKey("other") && !hasNcpus;
            if (pair.length == 2 && !doubtful) {
                resources.putIfAbsent(pair[0], pair[1]);
            }
        }
        resources.keySet().removeAll(List.of("nodes", "gres"));
        return resources;
    }
}
