package org.gpulease.gate;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.gpulease.api.Failure;

/** pbs_server and Maui in memory, with a clock that their answers advance. */
final class PretendCluster implements PbsServer, Maui {
    final Map<String, QueuedJob> jobs = new LinkedHashMap<>();
    final Map<String, Setback> setbacks = new HashMap<>();
    final List<String> calls = new ArrayList<>();
    ClusterNodes cluster = Samples.TWO_NODES;
    Instant now = Instant.EPOCH;
    boolean serverIsUp = true;
    boolean mauiIsUp = true;
    boolean takesChanges = true;

    /** Maui defers at once whatever has {@code gpus=} in its nodes. */
    void submit(String id, String... resources) {
        jobs.put(id, Samples.job(id, resources));
        if (String.join(",", resources).contains("gpus=")) {
            setbacks.put(Maui.name(id), Setback.DEFERRED);
        }
    }

    private void call(String name, boolean answers) {
        calls.add(name);
        if (!answers) {
            throw new Failure("no answer");
        }
    }

    @Override
    public Summary summary() {
        call("summary", serverIsUp);
        return new Summary(Integer.toString(jobs.keySet().hashCode()), true, true);
    }

    @Override
    public Set<String> waitingIds() {
        call("ids", serverIsUp);
        return new LinkedHashSet<>(jobs.keySet());
    }

    @Override
    public List<QueuedJob> waitingJobs() {
        call("sweep", serverIsUp);
        now = now.plusMillis(jobs.size() / 4);
        return List.copyOf(jobs.values());
    }

    @Override
    public List<QueuedJob> waitingJobs(Collection<String> ids) {
        call("read", serverIsUp);
        return ids.stream().map(jobs::get).filter(Objects::nonNull).toList();
    }

    @Override
    public ClusterNodes cluster() {
        call("nodes", serverIsUp);
        return cluster;
    }

    @Override
    public Optional<String> apply(JobChange change, List<String> ids) {
        calls.add("apply");
        if (!takesChanges) {
            return Optional.of("Unauthorized Request");
        }
        ids.forEach(id -> jobs.put(id, Samples.after(change, jobs.get(id))));
        return Optional.empty();
    }

    @Override
    public void wakeScheduler() {
        call("wake", serverIsUp);
    }

    @Override
    public Map<String, Setback> setbacks() {
        call("setbacks", mauiIsUp);
        return Map.copyOf(setbacks);
    }

    @Override
    public void liftDeferrals(List<String> names) {
        names.forEach(name -> calls.add("lift " + name));
        names.forEach(setbacks::remove);
    }

    @Override
    public void liftBatchHolds(List<String> names) {
        names.forEach(name -> setbacks.put(name, Setback.DEFERRED));
    }
}
