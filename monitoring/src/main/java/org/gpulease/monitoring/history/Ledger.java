package org.gpulease.monitoring.history;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.gpulease.api.usage.Use;
import org.gpulease.lease.Activity;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;

/**
 * The use that is not on disk yet. Reporting an event only queues it, with no lock taken and no thread woken. The
 * rest is for any thread, and does no I/O.
 */
final class Ledger {
    /** In milliseconds: a steady clock for lengths of time, and how far the wall clock, which dates entries, is ahead. */
    record Clocks(LongSupplier steady, LongSupplier offset) {}

    /** What there is to store. */
    record Due(List<Entry> closed, List<Entry> open) {}

    private record Happening(long time, Consumer<Meter> change) {}

    private final Clocks clocks;
    private final long start;
    private final Meter meter;
    private final Queue<Happening> happenings = new ConcurrentLinkedQueue<>();
    private final OpenEntries open = new OpenEntries();
    private final Map<String, Use> byUser = new TreeMap<>();
    private final Set<String> outlasted = ConcurrentHashMap.newKeySet();
    private volatile boolean metering;
    private boolean leaseEnded;

    Ledger(Clocks clocks) {
        this.clocks = clocks;
        start = clocks.steady().getAsLong();
        meter = new Meter(start, this::charge);
    }

    long now() {
        return clocks.steady().getAsLong() + clocks.offset().getAsLong();
    }

    void granted(Lease lease) {
        queue(meter -> meter.begin(lease));
    }

    /** Slurm tells a job's name only after its grant. */
    void renamed(Lease lease) {
        queue(meter -> {
            if (meter.holds(lease)) {
                meter.begin(lease);
            }
        });
    }

    void ended(Lease lease) {
        queue(meter -> {
            meter.end(lease.id());
            leaseEnded = true;
        });
    }

    void polled(Gpu gpu, Activity activity) {
        if (isMetering()) {
            queue(meter -> meter.polled(gpu.uuid(), activity));
        }
    }

    private void queue(Consumer<Meter> change) {
        happenings.add(new Happening(clocks.steady().getAsLong(), change));
    }

    /** Whether any lease may be held. */
    boolean isMetering() {
        return metering || !happenings.isEmpty();
    }

    /** Meters the leases that the last daemon left, from this one's start. It must come before any catching up. */
    synchronized void resume(List<Lease> recovered) {
        recovered.forEach(meter::begin);
        metering = !meter.isIdle();
    }

    /** A recovered lease was seen to be alive, so the time without a daemon counts however soon it ends. */
    void outlasted(Lease lease) {
        outlasted.add(lease.id());
    }

    synchronized void reopen(List<Entry> entries) {
        entries.forEach(open::add);
    }

    /**
     * Charges the time without a daemon to the leases that have outlasted it. Nobody knows when the others ended.
     *
     * @param accounted the wall time up to which the last daemon had charged them
     */
    synchronized void fillGap(List<Lease> recovered, long accounted) {
        catchUp();
        var gap = new Meter(accounted - clocks.offset().getAsLong(), this::charge);
        recovered.stream()
                .filter(lease -> meter.holds(lease) || outlasted.contains(lease.id()))
                .sorted(Comparator.comparing(Lease::since))
                .forEach(lease -> {
                    gap.advance(Math.min(start, lease.since().toEpochMilli()));
                    gap.begin(lease);
                });
        gap.advance(start);
    }

    /** Meters all that has happened. Returns whether a lease has ended since {@link #takeDue}. */
    synchronized boolean catchUp() {
        long now = clocks.steady().getAsLong();
        metering = true;
        for (Happening next = happenings.poll(); next != null; next = happenings.poll()) {
            meter.advance(next.time());
            next.change().accept(meter);
        }
        meter.advance(now);
        metering = !meter.isIdle();
        return leaseEnded;
    }

    private void charge(Entry entry) {
        open.add(entry.shifted(clocks.offset().getAsLong()));
        byUser.merge(entry.account().user(), entry.use(), Use::plus);
    }

    synchronized Due takeDue() {
        long now = now();
        catchUp();
        leaseEnded = false;
        return new Due(open.takeClosed(now), open.all());
    }

    synchronized List<Entry> open() {
        catchUp();
        return open.all();
    }

    /** Since this daemon started. */
    synchronized Map<String, Use> byUser() {
        catchUp();
        return new TreeMap<>(byUser);
    }
}
