package org.gpulease.server.core;

import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpulease.api.Describe;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.LeaseTable;
import org.gpulease.lease.Obstacles;
import org.gpulease.lease.Owner;
import org.gpulease.lease.Refusal;
import org.gpulease.lease.Request;

/** Says why a request waits or was refused: what is in the way, and what to do. */
public record Explain(String node) {

    public String waiting(Obstacles obstacles) {
        return "waiting for " + wanted(obstacles) + ": " + inTheWay(obstacles);
    }

    public Failure failure(Refusal refusal) {
        Obstacles obstacles = refusal.obstacles();
        String cannot = "cannot lease " + wanted(obstacles) + ": ";
        return switch (refusal.reason()) {
            case NEVER -> new Failure(cannot + tooFew(obstacles));
            case WAITS_FOR_ITSELF ->
                new Failure(
                        cannot + "this program would wait for its own unused leases, or those of an idle part of it ("
                                + inTheWay(obstacles)
                                + "); ask for all at once with -n, run 'gpulease release' first, or start each task with 'gpulease run'");
            case DEADLOCK ->
                Failure.noneFree(cannot + "deadlock, as this shell holds GPUs that an earlier request waits for ("
                        + inTheWay(obstacles) + "); ask for all at once with -n");
            case OVER_QUOTA -> Failure.noneFree(cannot + quota(obstacles) + "; end one of your leases first");
            case NONE_FREE ->
                Failure.noneFree(cannot + "not enough are free (" + inTheWay(obstacles)
                        + "); try later, or wait by leaving out --no-wait");
            case TIMED_OUT ->
                Failure.noneFree(
                        cannot + "timed out (" + inTheWay(obstacles) + "); try later, or give a longer --timeout");
            case ENDED -> new Failure(cannot + "the job or process that it was for has ended; ask from one that runs");
            case QUEUE_FULL ->
                Failure.noneFree(cannot
                        + "the queue is full (%d a user, %d a node); start fewer at once"
                                .formatted(LeaseTable.MOST_WAITERS_PER_USER, LeaseTable.MOST_WAITERS_PER_NODE));
            case STEP_FAILED ->
                new Failure(cannot + refusal.detail() + "; ask the admin to make room in the daemon's run dir");
        };
    }

    Failure modeUnchanged(List<Gpu> gpus, ComputeMode mode) {
        return new Failure(
                "GPU %s on %s is not in mode %s: the daemon may not set modes, or a lease inside this one has its own; see 'gpulease status'"
                        .formatted(Gpu.indices(gpus), node, mode));
    }

    private String wanted(Obstacles obstacles) {
        Request request = obstacles.request();
        String where = request.pool()
                .map(pool -> Owner.Job.isLeaseId(pool) ? " of this job" : " of the enclosing 'gpulease run'")
                .orElse("");
        return Text.gpus(request.count()) + where + " on " + node;
    }

    private static String quota(Obstacles obstacles) {
        return "a user may hold at most " + Text.gpus(obstacles.request().quota()) + " here";
    }

    public static String inTheWay(Obstacles obstacles) {
        if (obstacles.overQuota()) {
            return quota(obstacles);
        }
        Optional<String> queue = obstacles
                .first()
                .map(first -> obstacles.ahead() + " ahead in the queue, first "
                        + Describe.holder(first.user(), first.owner()));
        String text = Stream.concat(Stream.of(Describe.unavailable(obstacles.suitable())), queue.stream())
                .filter(part -> !part.isEmpty())
                .collect(joining("; "));
        return text.isEmpty() ? "all are free" : text;
    }

    public static String tooFew(Obstacles obstacles) {
        List<GpuStatus> suitable = obstacles.suitable();
        if (obstacles.pool().isEmpty()) {
            return "it has no NVIDIA GPU; run this on a GPU node";
        } else if (obstacles.isLimitedByMig()
                && suitable.stream().filter(GpuStatus::inService).count()
                        < obstacles.request().count()) {
            return "too few whole GPUs are in service, and a program may see only one MIG instance and nothing beside it;"
                    + " ask for one, or name only instances with --model or --gpus";
        } else if (suitable.size() >= obstacles.request().count()) {
            return "too few are in service ("
                    + Describe.unavailable(
                            suitable.stream().filter(gpu -> !gpu.inService()).toList())
                    + "); tell the admin, or use another node";
        } else if (suitable.size() == obstacles.pool().size()) {
            return "it has only " + suitable.size() + "; ask for fewer";
        }
        String kinds = obstacles.pool().stream()
                .map(GpuStatus::gpu)
                .collect(Collectors.groupingBy(
                        gpu -> gpu.name() + ", " + Describe.memory(gpu) + ", capability " + gpu.capability(),
                        LinkedHashMap::new,
                        Collectors.counting()))
                .entrySet()
                .stream()
                .map(kind -> kind.getValue() + " x " + kind.getKey())
                .collect(joining("; "));
        return (suitable.isEmpty() ? "none is" : "only " + suitable.size()) + " of that kind (it has " + kinds
                + "); ask for less, or use another node";
    }
}
