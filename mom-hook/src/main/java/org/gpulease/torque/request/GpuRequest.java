package org.gpulease.torque.request;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.api.config.ImpliedGpus;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.job.JobRun.HostSlots;

/**
 * The GPUs that a job asks for, in whichever form. The gate and the prologue both read it here, so they agree.
 *
 * @param nodes as the user wrote it
 * @param perHost the count for each host, when it was given outside {@code nodes=} or is implied; otherwise 0
 * @param mode empty for the site's setting
 */
public record GpuRequest(NodeSpec nodes, int perHost, Optional<ComputeMode> mode) {
    private static final Pattern GRES_SEPARATOR = Pattern.compile("[+,%;|\\s]+");
    private static final Pattern GRES_ITEM = Pattern.compile("(?i)n?gpus?(?:[:@=](.*))?");

    /** Places in which people ask other schedulers for GPUs, each with what such a request looks like there. */
    private static final Map<String, Pattern> FOREIGN_FORMS = new TreeMap<>(Map.of(
            "other", Pattern.compile("(?i)^n?gpus?[=:]0*[1-9]"),
            "select", Pattern.compile("(?i)\\bn?gpus=0*[1-9]"),
            "software", Pattern.compile("(?i)^gpus?($|[+:@=])"),
            // Only from the first GRES of each item, or the search takes quadratic time.
            "x",
                    Pattern.compile(
                            "(?i)(?:^|;)(?>[^;]*?\\bGRES[:=])([^;]*([:,%]|\\bGRES=))?gpus?($|[;,%]|[+:@=]0*[1-9])"),
            "L", Pattern.compile("(?i)\\bgpus=0*[1-9]")));

    /**
     * Reads a job's request, rewritten by the gate or not. A count in {@code nodes=} wins over one outside it, and
     * that over an implied one.
     *
     * @param resources by their names after {@code -l}; also, where known, "x" for {@code -W x=} and "L" for {@code -L}
     * @throws Failure if the job wants GPUs in a way that cannot be served; the message says what to submit instead
     */
    public static GpuRequest read(Map<String, String> resources, String queue, ImpliedGpus implied) {
        Submission current = Submission.current(resources);
        Submission original = current.original();
        NodeSpec nodes = original.nodes().map(NodeSpec::parse).orElse(NodeSpec.ONE_PROCESSOR);
        if (nodes.hasGpus()) {
            return new GpuRequest(nodes, 0, nodes.mode());
        }
        GpuRequest outside = GRES_SEPARATOR
                .splitAsStream(original.gres().orElse("") + " gpus:" + resources.getOrDefault("gpus", "0"))
                .flatMap(item -> gresItem(item, nodes).stream())
                .max(Comparator.comparingInt(GpuRequest::perHost))
                .orElseThrow();
        if (outside.asksForGpus()) {
            return outside;
        }
        FOREIGN_FORMS.forEach((name, form) -> {
            String value = resources.getOrDefault(name, "");
            if (form.matcher(value).find()) {
                throw GpuWords.refusal(name + "=" + value, "is not a way to ask for GPUs here");
            }
        });
        if (!current.isRewritten() && current.hasGatesFile() && current.hasGatesNodes()) {
            throw GpuWords.refusal("gres=", "was changed, and the job's request for GPUs went with it");
        }
        return new GpuRequest(nodes, implied.perHost(queue, nodes.labels()), Optional.empty());
    }

    /** Reads an item such as {@code gpu}, {@code gpu:2} or {@code gpus:1:shared}, and passes over the site's own. */
    private static Optional<GpuRequest> gresItem(String item, NodeSpec nodes) {
        Matcher parts = GRES_ITEM.matcher(item);
        if (!parts.matches()) {
            return Optional.empty();
        }
        List<String> words =
                List.of(Objects.requireNonNullElse(parts.group(1), "1").split(":", -1));
        Optional<ComputeMode> mode = Optional.empty();
        for (String word : words.subList(1, words.size())) {
            if (!GpuWords.isOption(word)) {
                throw GpuWords.refusal(item, "is not a count of GPUs and a compute mode");
            }
            mode = GpuWords.modeAfter(word, mode);
        }
        return Optional.of(new GpuRequest(nodes, GpuWords.count(words.get(0), item), mode));
    }

    public boolean asksForGpus() {
        return perHost > 0 || nodes.hasGpus();
    }

    /**
     * How many GPUs each host is to give, in the order of {@code hosts}. Hosts that give none are left out.
     *
     * @throws Failure if the hosts' processors do not fit the request
     */
    public Map<String, Integer> shares(List<HostSlots> hosts) {
        int[] counts = nodes.hasGpus()
                ? new ChunkLayout(nodes, hosts).gpusByHost()
                : hosts.stream().mapToInt(host -> perHost).toArray();
        Map<String, Integer> shares = new LinkedHashMap<>();
        for (int at = 0; at < counts.length; at++) {
            if (counts[at] > 0) {
                shares.put(hosts.get(at).name(), counts[at]);
            }
        }
        return shares;
    }
}
