package org.gpulease.slurm.hooks;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.api.Ranges;
import org.gpulease.batch.Hooks;
import org.gpulease.batch.ModeWords;
import org.gpulease.lease.ComputeMode;
import org.gpulease.slurm.site.JobDetails;

/**
 * What slurmd told the Prolog.
 *
 * @param gpus Slurm's numbers for the job's GPUs on this node
 * @param cpus the job's processors on this node, where the job has one node and Slurm says
 * @param name "" where Slurm does not say
 */
record PrologCall(
        String id,
        String user,
        String node,
        List<Integer> gpus,
        List<String> nodes,
        OptionalInt cpus,
        String name,
        String comment,
        Optional<Path> conf) {
    private static final Pattern MODE = Pattern.compile("(?i)(?<![\\w-])(gpu[-_]?)?mode\\s*=\\s*([\\w-]*)");

    /** Reads the Prolog's variables, each of which is an argument NAME=value. */
    static PrologCall of(List<String> arguments) {
        Map<String, String> given = new HashMap<>();
        arguments.stream()
                .map(argument -> argument.split("=", 2))
                .filter(pair -> pair.length == 2 && !pair[1].isEmpty())
                .forEach(pair -> given.put(pair[0], pair[1]));
        String id = given.getOrDefault("SLURM_JOB_ID", "");
        String user = given.getOrDefault("SLURM_JOB_USER", "");
        String node = given.getOrDefault("SLURMD_NODENAME", "");
        String gpus = given.getOrDefault("SLURM_JOB_GPUS", "");
        if (!isJobId(id) || user.isEmpty() || node.isEmpty() || !gpus.matches("[0-9,]+")) {
            throw Hooks.misuse("these are not the variables of a job's Prolog", "slurmd");
        }
        List<String> nodes =
                Ranges.expand(given.getOrDefault("SLURM_JOB_NODELIST", given.getOrDefault("SLURM_NODELIST", "")));
        String cpus = given.getOrDefault("SLURM_JOB_CPUS_PER_NODE", "");
        return new PrologCall(
                id,
                user,
                node,
                Ranges.numbers(gpus).stream().distinct().toList(),
                nodes.contains(node) ? nodes : List.of(node),
                cpus.matches("[0-9]{1,5}") ? OptionalInt.of(Integer.parseInt(cpus)) : OptionalInt.empty(),
                given.getOrDefault("SLURM_JOB_NAME", ""),
                given.getOrDefault("SLURM_JOB_COMMENT", ""),
                Optional.ofNullable(given.get("SLURM_CONF"))
                        .filter(path -> path.matches("/[ -~]+"))
                        .map(Path::of));
    }

    /** From the controller's word, for a node where slurmd has not run the Prolog. */
    static PrologCall of(String id, String node, JobDetails job, String comment) {
        return new PrologCall(
                id,
                job.user(),
                node,
                job.gpusOn(node),
                List.copyOf(job.parts().keySet()),
                OptionalInt.empty(),
                job.name(),
                comment,
                Optional.empty());
    }

    static boolean isJobId(String text) {
        return text.matches("[0-9]{1,10}");
    }

    /** The job as far as these variables describe it. */
    JobDetails details() {
        Map<String, JobDetails.NodeShare> parts = new LinkedHashMap<>();
        nodes.forEach(host -> parts.put(host, new JobDetails.NodeShare(cpus.orElse(1), List.of())));
        return new JobDetails(name, user, parts);
    }

    /**
     * The mode that the job's comment asks for. A comment is free text, so a plain {@code mode=} with some other value
     * is the user's own affair.
     *
     * @param complaint hears of a {@code gpu-mode=} that names no mode
     */
    Optional<ComputeMode> mode(Consumer<String> complaint) {
        Optional<ComputeMode> mode = Optional.empty();
        for (Matcher word = MODE.matcher(comment); word.find(); ) {
            Optional<ComputeMode> named = ModeWords.named(word.group(2));
            if (named.isPresent()) {
                mode = named;
            } else if (word.group(1) != null) {
                complaint.accept("'" + word.group()
                        + "' in this job's comment is ignored; write gpu-mode=default or gpu-mode=exclusive_process");
            }
        }
        return mode;
    }
}
