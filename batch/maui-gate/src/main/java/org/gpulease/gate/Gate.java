package org.gpulease.gate;

import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.gpulease.api.Text;
import org.gpulease.batch.FaultLog;
import org.gpulease.torque.request.GpuRequest;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Watches the queue and keeps every waiting GPU job in the form that Maui can count. What it remembers only saves
 * questions: a new gate comes to the same conclusions.
 *
 * <p>Each round asks pbs_server for its summary alone. A change there leads to a list of ids, and new ids to a reading
 * of those jobs. A user's qalter shows in none of these, so now and then the whole queue is read.
 */
final class Gate {
    private static final Logger LOG = LoggerFactory.getLogger(Gate.class);

    /** Few enough that a job is altered soon after it was read, before its owner is likely to alter it too. */
    private static final int JOBS_A_ROUND = 100;

    private final PbsServer server;
    private final JobRewriter rewriter;
    private final Deferrals deferrals;
    private final Throttle sweeps;
    private final Throttle listings;
    private final Throttle nodeReadings;
    private final Throttle mauiReadings;
    private final Throttle wakings;
    private final FaultLog serverTrouble = new FaultLog("pbs_server answers again");
    private final FaultLog settingsTrouble = new FaultLog("pbs_server's settings are in order again");
    private final FaultLog mauiTrouble = new FaultLog("Maui answers again");
    private final FaultLog nodeTrouble = new FaultLog("the nodes' reports are in order again");
    private final FaultLog changeTrouble = new FaultLog("pbs_server takes changes to jobs again");

    private final Map<String, QueuedJob> known = new HashMap<>();
    private final Map<String, GpuRequest> gpuJobs = new LinkedHashMap<>();
    private final Set<String> unread = new LinkedHashSet<>();
    private ClusterNodes cluster = new ClusterNodes(List.of());
    private String queueMark = "";
    private boolean mauiHasNews;
    private boolean mauiNeedsWaking;

    Gate(PbsServer server, Maui maui, JobRewriter rewriter, InstantSource clock) {
        this.server = server;
        this.rewriter = rewriter;
        deferrals = new Deferrals(maui, clock);
        sweeps = new Throttle(clock, Duration.ofSeconds(3), 50);
        listings = new Throttle(clock, Duration.ZERO, 5);
        nodeReadings = new Throttle(clock, Duration.ofMillis(500), 20);
        mauiReadings = new Throttle(clock, Duration.ofSeconds(1), 10);
        wakings = new Throttle(clock, Duration.ofMillis(200), 5);
    }

    void round() {
        serverTrouble.attempt(() -> {
            watchQueue();
            if (!unread.isEmpty()) {
                settleSome();
            }
            if (!gpuJobs.isEmpty()) {
                watchNodes();
                watchMaui();
            }
            if (mauiNeedsWaking && wakings.isDue()) {
                wakings.run(server::wakeScheduler);
                mauiNeedsWaking = false;
            }
        });
    }

    private void watchQueue() {
        PbsServer.Summary summary = server.summary();
        settingsTrouble.set(summary.fault());
        String mark = summary.queueMark();
        if (sweeps.isDue()) {
            readNodes();
            List<QueuedJob> jobs = sweeps.ask(server::waitingJobs);
            keepOnly(jobs.stream().map(QueuedJob::id).collect(toSet()));
            jobs.forEach(this::review);
            queueMark = mark;
        } else if (!mark.equals(queueMark) && listings.isDue()) {
            Set<String> ids = listings.ask(server::waitingIds);
            keepOnly(ids);
            ids.stream().filter(id -> !known.containsKey(id)).forEach(unread::add);
            queueMark = mark;
        }
    }

    private void keepOnly(Set<String> ids) {
        known.keySet().retainAll(ids);
        gpuJobs.keySet().retainAll(ids);
        unread.retainAll(ids);
    }

    /** A job that needs changing is read again first, since this reading of it may be old. */
    private void review(QueuedJob job) {
        JobChange change = rewriter.change(job, cluster);
        if (change.changesJob()) {
            unread.add(job.id());
        } else {
            unread.remove(job.id());
            remember(job, change);
        }
    }

    private void remember(QueuedJob job, JobChange change) {
        known.put(job.id(), job);
        change.counted().ifPresentOrElse(request -> gpuJobs.put(job.id(), request), () -> gpuJobs.remove(job.id()));
    }

    private void settleSome() {
        List<String> ids = unread.stream().limit(JOBS_A_ROUND).toList();
        watchNodes();
        ids.forEach(unread::remove);
        Map<JobChange, List<String>> alike = new LinkedHashMap<>();
        for (QueuedJob job : server.waitingJobs(ids)) {
            JobChange change = rewriter.change(job, cluster);
            remember(job, change);
            if (change.changesJob()) {
                alike.computeIfAbsent(change, any -> new ArrayList<>()).add(job.id());
            }
        }
        alike.forEach(this::apply);
    }

    /** A change that fails is tried again after the next sweep. */
    private void apply(JobChange change, List<String> ids) {
        Optional<String> complaint = server.apply(change, ids);
        changeTrouble.set(complaint.map(text -> "a job could not be changed (" + text
                + "); unless it has just started or ended, check that this user is among the server's operators"));
        List<String> changed = complaint.isEmpty() ? ids : settledAmong(ids);
        ids.stream().filter(id -> !changed.contains(id)).forEach(gpuJobs::remove);
        if (changed.isEmpty()) {
            return;
        }
        LOG.info("{}: {}", String.join(" ", changed), Text.printable(change.describe()));
        if (change.hold() == JobChange.Hold.LIFT) {
            unread.addAll(changed);
        }
        if (change.hold() != JobChange.Hold.PLACE) {
            mauiHasNews = true;
            mauiNeedsWaking = true;
        }
    }

    /** A job that started meanwhile is forgotten, so that it is read at once if a node sends it back. */
    private List<String> settledAmong(List<String> ids) {
        List<QueuedJob> jobs = server.waitingJobs(ids);
        ids.forEach(known::remove);
        jobs.forEach(job -> known.put(job.id(), job));
        return jobs.stream()
                .filter(job -> !rewriter.change(job, cluster).changesJob())
                .map(QueuedJob::id)
                .toList();
    }

    private void watchNodes() {
        if (nodeReadings.isDue()) {
            readNodes();
        }
    }

    private void readNodes() {
        ClusterNodes before = cluster;
        cluster = nodeReadings.ask(server::cluster);
        nodeTrouble.set(cluster.fault());
        if (!cluster.outline().equals(before.outline())) {
            known.values().stream()
                    .filter(job -> rewriter.change(job, cluster).changesJob())
                    .forEach(job -> unread.add(job.id()));
        }
        Map<String, Integer> wasFree = before.freeGpus();
        if (!gpuJobs.isEmpty()
                && cluster.freeGpus().entrySet().stream()
                        .anyMatch(free -> free.getValue() > wasFree.getOrDefault(free.getKey(), 0))) {
            mauiHasNews = true;
            mauiNeedsWaking = true;
        }
    }

    private void watchMaui() {
        if (mauiHasNews ? mauiReadings.canHurry() : mauiReadings.isDue()) {
            mauiHasNews = false;
            mauiTrouble.attempt(() -> mauiNeedsWaking |= mauiReadings.ask(() -> deferrals.lift(gpuJobs, cluster)));
        }
    }
}
