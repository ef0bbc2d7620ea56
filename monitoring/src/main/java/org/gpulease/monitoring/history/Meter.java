package org.gpulease.monitoring.history;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.gpulease.api.usage.Account;
import org.gpulease.api.usage.Use;
import org.gpulease.lease.Activity;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.jspecify.annotations.Nullable;

/**
 * Turns grants, ends and polls into entries. Each moment of a GPU is charged once: to the outermost lease on it, or in
 * equal parts to those that share it. It has no clock: all that it is told happens at the time it was last advanced to.
 */
final class Meter {
    /** A poll stands for the time up to the next, but not if the GPU has missed several. */
    private static final long SAMPLE_LASTS_MS = 10_000;

    /**
     * What a poll found.
     *
     * @param holders it says nothing about anyone who came later
     */
    private record Sample(long time, Set<Account> holders, Activity activity, double watts) {
        boolean standsFor(Account account, long until) {
            return until - time <= SAMPLE_LASTS_MS && holders.contains(account);
        }

        Use over(double seconds) {
            double measured = activity.utilisation().isPresent() ? seconds : 0;
            return new Use(
                    seconds,
                    measured,
                    // In this order, rounding cannot make it more than was measured.
                    measured * (Math.min(activity.utilisation().orElse(0), 100) / 100.0),
                    activity.usedBytes().isPresent() ? activity.usedBytes().getAsLong() >> 20 : Use.UNKNOWN,
                    watts < 0 ? Use.UNKNOWN : watts * seconds);
        }
    }

    private final Consumer<Entry> entries;
    private final Map<String, Lease> leases = new HashMap<>();
    private final Map<String, String> pools = new HashMap<>();
    private final Map<String, Sample> samples = new HashMap<>();
    private long now;

    Meter(long start, Consumer<Entry> entries) {
        this.now = start;
        this.entries = entries;
    }

    boolean holds(Lease lease) {
        return leases.containsKey(lease.id());
    }

    boolean isIdle() {
        return leases.isEmpty();
    }

    /** Charges the time since the last call. An earlier time changes nothing. */
    void advance(long time) {
        if (time <= now) {
            return;
        }
        holdersByUuid().forEach((uuid, holders) -> {
            double seconds = (time - now) / 1000.0 / holders.size();
            Sample sample = samples.get(uuid);
            for (Account holder : holders) {
                Use use = sample != null && sample.standsFor(holder, time)
                        ? sample.over(seconds)
                        : new Use(seconds, 0, 0, Use.UNKNOWN, Use.UNKNOWN);
                entries.accept(new Entry(now, time, holder, use));
            }
        });
        now = time;
    }

    void begin(Lease lease) {
        leases.put(lease.id(), lease);
        lease.pool().ifPresent(pool -> pools.put(lease.id(), pool));
    }

    /** Leases that were taken from it move up to its pool. */
    void end(String id) {
        leases.remove(id);
        String outer = pools.remove(id);
        if (outer == null) {
            pools.values().removeIf(id::equals);
        } else {
            pools.replaceAll((inner, pool) -> pool.equals(id) ? outer : pool);
        }
    }

    void polled(String uuid, Activity activity) {
        Set<Account> holders = Set.copyOf(holdersByUuid().getOrDefault(uuid, List.of()));
        samples.put(uuid, new Sample(now, holders, activity, watts(samples.get(uuid), holders, activity)));
    }

    /** The energy counter misses nothing between two polls, and so is preferred to the power of one moment. */
    private double watts(@Nullable Sample before, Set<Account> holders, Activity activity) {
        if (before != null && now > before.time() && holders.stream().anyMatch(one -> before.standsFor(one, now))) {
            long first = before.activity().millijoules().orElse(Long.MAX_VALUE);
            long last = activity.millijoules().orElse(-1);
            if (last >= first) {
                return (last - first) / (double) (now - before.time());
            }
        }
        return activity.milliwatts().isPresent() ? activity.milliwatts().getAsLong() / 1000.0 : Use.UNKNOWN;
    }

    private Map<String, List<Account>> holdersByUuid() {
        Map<String, List<Account>> holders = new HashMap<>();
        for (Lease lease : leases.values()) {
            if (!leases.containsKey(pools.getOrDefault(lease.id(), ""))) {
                for (Gpu gpu : lease.gpus()) {
                    holders.computeIfAbsent(gpu.uuid(), uuid -> new ArrayList<>())
                            .add(UsageHistory.accountOf(gpu, lease));
                }
            }
        }
        return holders;
    }
}
