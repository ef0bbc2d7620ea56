package org.gpulease.gate;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.gpulease.api.Failure;

/** Takes back all that the gate has done to the jobs that wait. */
final class Restoration {
    /** A request, a hold and a comment each take a pass. */
    private static final int PASSES = 4;

    private static final int JOBS_AT_ONCE = 100;

    /** For Maui to see that a job needs no disk: it would keep its old figure for one whose file= is unset at once. */
    private static final Duration MAUIS_TURN = Duration.ofSeconds(2);

    private Restoration() {}

    /** Tells of each job that it has to leave as it is. */
    static void run(PbsServer server, Consumer<String> tell) throws InterruptedException {
        Set<String> left = new LinkedHashSet<>();
        List<String> complaints = new ArrayList<>();
        for (int pass = 0; pass <= PASSES; pass++) {
            Map<JobChange, List<String>> alike = changes(server.waitingJobs(), left);
            if (alike.isEmpty()) {
                left.forEach(tell);
                return;
            }
            alike.forEach((change, ids) -> Batches.of(ids, JOBS_AT_ONCE)
                    .forEach(some -> server.apply(change, some).ifPresent(complaints::add)));
            if (pass == 0) {
                server.wakeScheduler();
                Thread.sleep(MAUIS_TURN.toMillis());
            }
        }
        throw new Failure(
                "some jobs keep the gate's changes" + (complaints.isEmpty() ? "" : " (" + complaints.get(0) + ")")
                        + "; stop every gate, and run this again as an operator");
    }

    private static Map<JobChange, List<String>> changes(List<QueuedJob> jobs, Set<String> left) {
        Map<JobChange, List<String>> alike = new LinkedHashMap<>();
        for (QueuedJob job : jobs) {
            try {
                JobChange change = JobRewriter.restore(job);
                if (change.changesJob()) {
                    alike.computeIfAbsent(change, any -> new ArrayList<>()).add(job.id());
                }
            } catch (Failure unreadable) {
                left.add("job " + job.id() + " is left as it is: " + unreadable.getMessage());
            }
        }
        return alike;
    }
}
