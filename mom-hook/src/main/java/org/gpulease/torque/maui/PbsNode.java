package org.gpulease.torque.maui;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.batch.Programs;
import org.gpulease.torque.request.Submission;

/**
 * A node as pbs_server knows it.
 *
 * @param declaredGpus its {@code gpus=} in the nodes file, or 0
 * @param size the {@code size=} that Maui takes from its status, or ""
 */
public record PbsNode(
        String name, boolean isUp, int processors, Set<String> properties, int declaredGpus, String size) {
    private static final Pattern OUT_OF_SERVICE = Pattern.compile("down|offline|unknown");
    private static final Pattern LAST_SIZE = Pattern.compile("(?s).*(?:^|,)size=([^,]*).*");
    private static final Pattern NUMBER = Pattern.compile("[0-9]{1,9}");

    public PbsNode {
        properties = Set.copyOf(properties);
    }

    /** Asks {@code pbsnodes -x}, which also fails on a server that has no nodes yet. Throws a Failure with these words. */
    public static List<PbsNode> list(Programs torque, String cause, String remedy) {
        Programs.Result result = torque.run("pbsnodes", "-x");
        return !result.succeeded() && result.err().contains("no node list")
                ? List.of()
                : TorqueXml.read(result.outOrFail(cause, remedy), "Node", PbsNode::of);
    }

    public static PbsNode of(Map<String, String> attributes) {
        Matcher size = LAST_SIZE.matcher(attributes.getOrDefault("status", ""));
        return new PbsNode(
                attributes.getOrDefault("name", ""),
                !OUT_OF_SERVICE.matcher(attributes.getOrDefault("state", "")).find(),
                number(attributes.getOrDefault("np", "")),
                Set.copyOf(List.of(attributes.getOrDefault("properties", "").split(",", -1))),
                number(attributes.getOrDefault("gpus", "")),
                size.matches() ? size.group(1) : "");
    }

    private static int number(String text) {
        return NUMBER.matcher(text).matches() ? Integer.parseInt(text) : 0;
    }

    public boolean isReady() {
        return properties.contains(Submission.READY_PROPERTY);
    }

    public Optional<GpuCount> report() {
        return DiskStandIn.capacity(size);
    }

    /** What it offers now. */
    public GpuCount capacity() {
        return report().filter(any -> isUp).orElse(GpuCount.NONE);
    }

    /** The most that it could offer once mended. Of a node that has told nothing, no limit is known. */
    public int mostGpus() {
        return report().map(report -> Math.max(report.inService(), declaredGpus))
                .orElse(declaredGpus > 0 ? declaredGpus : Integer.MAX_VALUE);
    }
}
