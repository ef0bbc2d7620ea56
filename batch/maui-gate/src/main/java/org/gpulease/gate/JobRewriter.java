package org.gpulease.gate;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.gpulease.api.Failure;
import org.gpulease.api.config.ImpliedGpus;
import org.gpulease.torque.maui.DiskStandIn;
import org.gpulease.torque.request.GpuRequest;
import org.gpulease.torque.request.NodeSpec;
import org.gpulease.torque.request.Submission;

/** Decides, from a job and the nodes alone, what the job should look like. A job that already looks so needs no change. */
record JobRewriter(ImpliedGpus implied) {
    /** qalter has no way to pass a quote, and other characters than these depend on the locale. */
    private static final Pattern CARRIED = Pattern.compile("[ -~&&[^\"']]*");

    JobChange change(QueuedJob job, ClusterNodes cluster) {
        try {
            GpuRequest request = GpuRequest.read(job.resources(), job.queue(), implied);
            return request.asksForGpus() ? count(job, request, cluster) : leave(job);
        } catch (Failure refusal) {
            return hold(job, refusal.getMessage());
        }
    }

    private JobChange count(QueuedJob job, GpuRequest request, ClusterNodes cluster) {
        checkMauiCanPlace(job, request.nodes(), cluster);
        if (!cluster.hasReadyNodes()) {
            throw new Failure("no node has the property " + Submission.READY_PROPERTY
                    + "; ask the admin to give it to the GPU nodes");
        }
        if (!cluster.couldEverRun(request)) {
            throw new Failure(
                    ("no set of the %d GPU nodes has the GPUs, processors and properties that it asks for (the"
                                    + " largest has %s); ask for less with qalter -l nodes=N:ppn=P:gpus=G")
                            .formatted(cluster.readyNodes(), cluster.largestNode()));
        }
        Submission original = Submission.current(job.resources()).original();
        Map<String, String> wanted = Map.of(
                "nodes", request.nodes().withoutGpus(Submission.READY_PROPERTY),
                "gres", original.storedGres(),
                "file", DiskStandIn.file(request));
        checkCarried(job, request, wanted);
        String comment = cluster.canServe(request)
                ? Comments.waiting(request, original)
                : Comments.outOfService(request, original);
        return settle(job, Optional.of(request), wanted, comment);
    }

    private static void checkMauiCanPlace(QueuedJob job, NodeSpec nodes, ClusterNodes cluster) {
        if (job.resources().containsKey("procs")) {
            throw new Failure("Maui cannot count GPUs for procs=; submit it again as in -l nodes=2:ppn=4:gpus=1");
        }
        if (nodes.parts().stream().filter(part -> part.name().isEmpty()).count() > 1) {
            throw new Failure("Maui cannot count GPUs for several groups of nodes joined by +; submit it again with one"
                    + " group, as in -l nodes=2:ppn=2:gpus=2, or name each host");
        }
        if (!nodes.suffixes().isEmpty()) {
            throw new Failure("Maui cannot read a # in a request for GPUs; submit it again without #"
                    + nodes.suffixes().get(0));
        }
        for (NodeSpec.Part part : nodes.parts()) {
            if (part.name().isPresent() && !cluster.hasNode(part.name().get())) {
                throw new Failure("no node is named " + part.name().get()
                        + "; name it as pbsnodes does, or put a count before a property, as in -l nodes=1:v100:gpus=1");
            }
        }
    }

    /** The prologue must read from the rewritten job just what the user asked for. */
    private void checkCarried(QueuedJob job, GpuRequest request, Map<String, String> wanted) {
        Map<String, String> rewritten = new HashMap<>(job.resources());
        rewritten.putAll(wanted);
        if (!wanted.values().stream().allMatch(CARRIED.asMatchPredicate())
                || !GpuRequest.read(rewritten, job.queue(), implied).equals(request)) {
            throw new Failure(
                    "its nodes= or gres= has a character that cannot be passed on to the node; ask again without"
                            + " quotes, semicolons or letters beyond ASCII");
        }
    }

    /** A CPU job is not touched, unless it was a GPU job before its owner altered it. */
    private static JobChange leave(QueuedJob job) {
        Submission current = Submission.current(job.resources());
        if (!current.isRewritten()) {
            return settle(job, Optional.empty(), Map.of(), job.comment().isEmpty() ? "" : Comments.NO_GPUS);
        }
        return settle(job, Optional.empty(), uncounted(current.original()), Comments.NO_GPUS);
    }

    private static Map<String, String> uncounted(Submission original) {
        return Map.of(
                "nodes", original.nodes().orElse("1"),
                "gres", original.gres().orElse(""),
                "file", original.file().orElse(DiskStandIn.noFile()));
    }

    /** The next step towards the job as it was submitted. */
    static JobChange restore(QueuedJob job) {
        Submission current = Submission.current(job.resources());
        Submission original = current.original();
        Map<String, String> wanted = current.isRewritten()
                ? uncounted(original)
                : Map.of("file", original.file().orElse(""));
        return settle(job, Optional.empty(), wanted, "");
    }

    private static JobChange settle(
            QueuedJob job, Optional<GpuRequest> counted, Map<String, String> wanted, String comment) {
        List<String> options = new ArrayList<>();
        if (wanted.entrySet().stream()
                .anyMatch(item -> !item.getValue().equals(job.resources().getOrDefault(item.getKey(), "")))) {
            // All three every time: the server then refuses the whole change if the job has started meanwhile.
            new TreeMap<>(wanted).forEach((name, value) -> options.addAll(resource(name, value)));
        }
        if (job.hasOperatorHold() && Comments.saysHeld(job.comment())) {
            // The comment marks the hold as ours, so it stays until the hold is gone, in case of a crash.
            return new JobChange(counted, options, JobChange.Hold.LIFT);
        }
        if (Comments.mayReplace(job.comment())) {
            options.addAll(comment(job, comment));
        }
        return new JobChange(counted, options, JobChange.Hold.KEEP);
    }

    private static JobChange hold(QueuedJob job, String reason) {
        if (job.hasOperatorHold() && !Comments.saysHeld(job.comment())) {
            // An admin's hold. With the gate's comment on it, the gate would one day lift it.
            return new JobChange(Optional.empty(), List.of(), JobChange.Hold.KEEP);
        }
        return new JobChange(
                Optional.empty(),
                comment(job, Comments.held(reason)),
                job.hasOperatorHold() ? JobChange.Hold.KEEP : JobChange.Hold.PLACE);
    }

    /** qalter takes quotes off a value only if it has a comma. */
    private static List<String> resource(String name, String value) {
        return List.of("-l", name + "=" + (value.contains(",") ? '"' + value + '"' : value));
    }

    private static List<String> comment(QueuedJob job, String text) {
        return text.equals(job.comment()) ? List.of() : List.of("-W", "comment=\"" + text + '"');
    }
}
