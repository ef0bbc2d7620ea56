package org.gpulease.lease.job;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** One host's side of the job protocol: events in, effects out. One thread owns it. */
public final class JobTable {
    private final List<JobEffect> effects = new ArrayList<>();
    private final Steps steps = new Steps(effects::add);
    private final Participant participant = new Participant(steps);
    private final Coordinator coordinator;

    /** The parameters are the settings of these names. */
    public JobTable(boolean sameIndices, int coresPerGpu) {
        coordinator = new Coordinator(steps, participant, new GpuChooser(sameIndices), coresPerGpu);
    }

    /** The time of day orders the tries of a job that is requeued to another host. */
    public List<JobEffect> apply(JobEvent event, Instant now) {
        steps.setTime(now);
        if (event instanceof JobEvent.Recovered recovered) {
            recovered.records().forEach(participant::recover);
            recovered.records().forEach(coordinator::recover);
        } else if (event instanceof JobEvent.Requested requested) {
            serve(requested.request()).start(result -> effects.add(new JobEffect.Finished(requested.id(), result)));
        } else if (event instanceof JobEvent.StepDone done) {
            steps.done(done.id(), done.answer());
        }
        steps.runDeferred();
        List<JobEffect> result = List.copyOf(effects);
        effects.clear();
        return result;
    }

    private Task<JobResult> serve(JobRequest request) {
        if (request instanceof JobRequest.Start start) {
            return coordinator.start(start);
        } else if (request instanceof JobRequest.Take take) {
            return coordinator.take(take);
        } else if (request instanceof JobRequest.Release release) {
            return coordinator.release(release.run());
        } else if (request instanceof JobRequest.ChangeMode change) {
            return coordinator.changeMode(change);
        } else if (request instanceof JobRequest.End end) {
            return coordinator.end(end.jobId());
        } else if (request instanceof JobRequest.Drop drop) {
            return participant.drop(drop.record()).map(JobResult::of);
        } else if (request instanceof JobRequest.Keep keep) {
            return participant.keep(keep).map(JobResult::of);
        }
        return participant.obey((Order) request).map(JobResult.Answered::new);
    }
}
