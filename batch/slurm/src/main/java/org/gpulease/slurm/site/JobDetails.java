package org.gpulease.slurm.site;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.Ranges;

/**
 * A job as {@code scontrol --details show job} describes it.
 *
 * @param parts by node, in Slurm's order
 */
public record JobDetails(String name, String user, Map<String, NodeShare> parts) {
    /** The name may have several lines, and users' text comes before the nodes nowhere else. */
    private static final Pattern HEAD = Pattern.compile("(?s)JobName=(.*)\n +UserId=([^\\s(]+)\\([0-9]+\\) GroupId=");

    /** Slurm's own lines between the name and the user, such as HetJobIdSet= and SLUID=. */
    private static final Pattern AFTER_NAME = Pattern.compile("(?d)(?:\n {3}\\w+=.*)++\\z");

    private static final Pattern PART =
            Pattern.compile("(?md)^ +Nodes=(\\S+) CPU_IDs=([0-9,-]+) Mem=\\S+ GRES(?:_IDX)?=(\\S*)$");
    private static final Pattern GPUS = Pattern.compile("(?:^|,)gpu(?::[^,(]*)?\\(IDX:([0-9,-]+)\\)");

    /** A node's processors, and Slurm's numbers for its GPUs. */
    public record NodeShare(int cpus, List<Integer> gpus) {}

    /** For the id of an array, scontrol describes all of its tasks. */
    static JobDetails parse(String id, String text) {
        String own = Stream.of(text.split("(?md)^(?=JobId=)", -1))
                .filter(job -> job.startsWith("JobId=" + id + " "))
                .findFirst()
                .orElse("");
        int end = own.indexOf("\n   MinCPUsNode=");
        String upToNodes = end < 0 ? own : own.substring(0, end);
        Matcher head = HEAD.matcher(upToNodes);
        Map<String, NodeShare> parts = new LinkedHashMap<>();
        if (head.find()) {
            PART.matcher(upToNodes.substring(head.end())).results().forEach(line -> {
                var part = new NodeShare(
                        Ranges.numbers(line.group(2)).size(),
                        GPUS.matcher(line.group(3))
                                .results()
                                .flatMap(gpus -> Ranges.numbers(gpus.group(1)).stream())
                                .sorted()
                                .toList());
                Ranges.expand(line.group(1)).forEach(node -> parts.put(node, part));
            });
        }
        if (parts.isEmpty()) {
            throw new Failure(
                    "scontrol lists no node for job " + id + "; see 'scontrol --details show job " + id + "'");
        }
        return new JobDetails(AFTER_NAME.matcher(head.group(1)).replaceFirst(""), head.group(2), parts);
    }

    public List<Integer> gpusOn(String node) {
        return Optional.ofNullable(parts.get(node)).map(NodeShare::gpus).orElse(List.of());
    }
}
