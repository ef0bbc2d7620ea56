package org.gpulease.slurm.hooks;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.batch.RunningProgram;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices jobs that have left the node without an Epilog. A job that has a step here is present, which /proc tells.
 * The controller is asked only about the others, and ever more seldom, since all nodes share it.
 */
final class JobWatch {
    private static final Logger LOG = LoggerFactory.getLogger(JobWatch.class);
    private static final String STEPD = "slurmstepd";
    private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(5);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(3);
    private static final Duration FORGOTTEN_AFTER = Duration.ofMinutes(10);

    /** One run of a job. */
    private static final class Watched {
        volatile boolean gone;
        volatile Instant asked = Instant.now();
        volatile Instant due = asked.plus(SHORTEST_PAUSE);
        Duration pause = SHORTEST_PAUSE;
        Optional<ProcessHandle> step = Optional.empty();
    }

    private final LiveConf site;
    private final Executor thread;
    private final Map<String, Watched> jobs = new ConcurrentHashMap<>();

    JobWatch(LiveConf site, Executor thread) {
        this.site = site;
        this.thread = thread;
    }

    /** For a new run: a requeue reuses the id. */
    void begin(String id) {
        Instant longAgo = Instant.now().minus(FORGOTTEN_AFTER);
        jobs.values().removeIf(job -> job.asked.isBefore(longAgo));
        jobs.put(id, new Watched());
    }

    void end(String id) {
        jobs.remove(id);
    }

    /** By the latest check. It does not block, and begins the next check when that is due. */
    boolean isGone(String id) {
        Watched job = jobs.computeIfAbsent(id, unknown -> new Watched());
        job.asked = Instant.now();
        if (!job.gone && job.asked.isAfter(job.due)) {
            job.due = Instant.MAX;
            thread.execute(() -> check(id, job));
        }
        return job.gone;
    }

    /** Whether this is one of Slurm's jobs, and nothing of it runs here. Blocks. */
    boolean isIdle(String id) {
        return jobs.containsKey(id) && stepOf(id).isEmpty();
    }

    private void check(String id, Watched job) {
        try {
            job.step = job.step.filter(ProcessHandle::isAlive).or(() -> stepOf(id));
            if (job.step.isPresent()) {
                job.pause = SHORTEST_PAUSE;
            } else {
                job.pause = Collections.min(List.of(job.pause.multipliedBy(2), LONGEST_PAUSE));
                job.gone = site.conf()
                        .filter(conf -> !site.commands(conf)
                                .jobsOn(conf.node(), "RUNNING,SUSPENDED,STOPPED,CONFIGURING,COMPLETING")
                                .contains(id))
                        .isPresent();
            }
        } catch (Failure unanswered) {
            LOG.debug("job {} is taken to be here still: {}", id, unanswered.getMessage());
        } finally {
            job.due = Instant.now().plus(job.pause);
        }
    }

    private static Optional<ProcessHandle> stepOf(String id) {
        return stepsOf(id).findFirst();
    }

    private static Stream<ProcessHandle> stepsOf(String id) {
        return RunningProgram.all(STEPD)
                .filter(program -> isStepOf(id, program))
                .flatMap(program -> ProcessHandle.of(program.pid()).stream());
    }

    /** The job's script and tasks on this node. */
    static Stream<ProcessHandle> tasksOf(String id) {
        return stepsOf(id).flatMap(ProcessHandle::children);
    }

    static boolean isBelowStepOf(String id, long pid) {
        return Stream.iterate(ProcessHandle.of(pid), Optional::isPresent, each -> each.flatMap(ProcessHandle::parent))
                .flatMap(Optional::stream)
                .anyMatch(ancestor -> isStepOf(id, ancestor.pid()));
    }

    /** Whether the process is the slurmstepd of one of the job's steps. */
    static boolean isStepOf(String id, long pid) {
        return ProcessHandle.of(pid)
                .filter(process -> RunningProgram.isNamed(process, STEPD))
                .flatMap(process -> RunningProgram.withPid(pid))
                .filter(stepd -> isStepOf(id, stepd))
                .isPresent();
    }

    private static boolean isStepOf(String id, RunningProgram stepd) {
        return stepd.arguments().get(0).startsWith(STEPD + ": [" + id + ".");
    }
}
