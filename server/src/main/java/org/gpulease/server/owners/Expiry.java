package org.gpulease.server.owners;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.gpulease.api.config.TimeSpan;
import org.gpulease.lease.Event;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.Reading;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.core.SteadyClock;
import org.gpulease.server.hardware.Hardware;
import org.gpulease.server.threads.Threads;

/**
 * Ends leases at their time limit, or when they have been idle too long, after a warning on the holder's stderr. It
 * kills nothing: a GPU with a process still on it is then busy. It runs on the conductor's thread.
 */
public final class Expiry implements Conductor.Listener {
    private static final Duration TICK = Duration.ofMillis(500);
    private static final Duration LONGEST_NOTICE = Duration.ofMinutes(10);

    private final Conductor conductor;
    private final Hardware hardware;
    private final SteadyClock clock;
    private final Optional<Duration> idleTimeout;
    private final Notices notices;

    /** When each lease that can expire was last seen in use. */
    private final Map<String, Instant> lastUse = new ConcurrentHashMap<>();

    /** The end that its holder was warned of. */
    private final Map<String, Instant> announced = new HashMap<>();

    private volatile boolean checking;

    private record Deadline(Instant time, Duration span, String reason) {}

    public Expiry(
            Conductor conductor,
            Hardware hardware,
            SteadyClock clock,
            Optional<Duration> idleTimeout,
            Notices notices) {
        this.notices = notices;
        this.conductor = conductor;
        this.hardware = hardware;
        this.clock = clock;
        this.idleTimeout = idleTimeout;
    }

    /** It goes on only while there is a lease that can expire. */
    private void checkSoon() {
        checking = true;
        Threads.inBackground(Threads.delay(TICK)
                .thenCompose(elapsed -> conductor.query(table -> {
                    lastUse.keySet().forEach(id -> table.lease(id).ifPresent(lease -> check(lease, table.gpus())));
                    checking = false;
                    if (!lastUse.isEmpty()) {
                        checkSoon();
                    }
                    return true;
                })));
    }

    @Override
    public void granted(Lease lease) {
        if (lease.tenure().timeLimit().isPresent() || idleTimeout(lease).isPresent()) {
            lastUse.putIfAbsent(lease.id(), clock.now());
            if (!checking) {
                checkSoon();
            }
        }
    }

    /** One whose pool has ended takes on that one's limits. */
    @Override
    public void updated(Lease lease) {
        granted(lease);
    }

    @Override
    public void ended(Lease lease) {
        lastUse.remove(lease.id());
        announced.remove(lease.id());
    }

    private Optional<Duration> idleTimeout(Lease lease) {
        return idleTimeout.filter(
                time -> lease.pool().isEmpty() && lease.owner() instanceof Owner.Program owner && owner.uid() != 0);
    }

    private void check(Lease lease, List<GpuStatus> gpus) {
        Instant now = clock.now();
        // A GPU that cannot be read is not known to be idle.
        if (lease.among(gpus).stream()
                .anyMatch(gpu -> !(gpu.reading() instanceof Reading.Working working && !working.inUse()))) {
            lastUse.put(lease.id(), now);
        }
        Stream.concat(
                        lease
                                .tenure()
                                .timeLimit()
                                .map(span -> new Deadline(
                                        lease.since().plus(span),
                                        span,
                                        "its time limit of " + TimeSpan.format(span) + " is up"))
                                .stream(),
                        idleTimeout(lease)
                                .map(span -> new Deadline(
                                        lastUse.getOrDefault(lease.id(), now).plus(span),
                                        span,
                                        "it has been idle for " + TimeSpan.format(span)))
                                .stream())
                .min(Comparator.comparing(Deadline::time))
                .ifPresent(end -> act(lease, end, now));
    }

    private void act(Lease lease, Deadline end, Instant now) {
        Duration left = Duration.between(now, end.time());
        Duration notice = Collections.min(List.of(end.span().dividedBy(4), LONGEST_NOTICE));
        if (left.compareTo(notice) > 0) {
            return;
        }
        if (!end.time().equals(announced.put(lease.id(), end.time()))) {
            notices.tell(
                    lease,
                    "ends in " + TimeSpan.format(left.isNegative() ? Duration.ZERO : left) + ", when " + end.reason());
            // So that a program that has just started is seen before an idle lease ends.
            Threads.inBackground(hardware.refresh(lease.gpus()));
        } else if (left.isNegative()) {
            notices.tell(lease, "has ended, since " + end.reason() + "; lease again before you start another program");
            lastUse.remove(lease.id());
            conductor.post(new Event.Ended(lease.id()));
        }
    }
}
