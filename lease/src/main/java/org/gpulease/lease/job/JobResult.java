package org.gpulease.lease.job;

import java.util.List;
import java.util.Map;

/** How a {@link JobRequest} ended. */
public sealed interface JobResult {
    JobResult DONE = new Done(List.of());

    /** At a job's end, the notes name the GPUs that failed under it on each host. */
    record Done(List<String> notes) implements JobResult {}

    /** The indices are by host, in node-file order. */
    record Granted(Map<String, List<Integer>> indices) implements JobResult {}

    /** The GPUs are not free now. If they are settling, it is worth asking again in a moment. */
    record Lacking(String what, boolean settling) implements JobResult {}

    record Failed(String problem, boolean temporary) implements JobResult {}

    /** For the peer that sent an {@link Order}. */
    record Answered(Answer answer) implements JobResult {}

    static JobResult of(Answer answer) {
        return answer.ok() ? DONE : new Failed(answer.problem(), false);
    }
}
