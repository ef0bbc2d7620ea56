package org.gpulease.server.jobs;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.gpulease.lease.Event;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Holdings;
import org.gpulease.lease.Lease;
import org.gpulease.lease.LeaseTable;
import org.gpulease.lease.Obstacles;
import org.gpulease.lease.Owner;
import org.gpulease.lease.Request;
import org.gpulease.lease.Tenure;
import org.gpulease.lease.Topology;
import org.gpulease.lease.job.Answer;
import org.gpulease.lease.job.JobRun;
import org.gpulease.lease.job.Order;
import org.gpulease.lease.job.Terms;
import org.gpulease.node.proc.CpuList;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.core.Explain;
import org.gpulease.server.session.Node;
import org.gpulease.server.threads.Threads;

/** Says what a job could have on this host, and keeps its place in the queue for as long as it keeps asking. */
final class Offers implements Conductor.Listener {
    private static final Duration PLACE_KEPT = Duration.ofSeconds(3);
    private static final Duration SETTLING = Duration.ofSeconds(3);

    private final Node node;
    private final Executor thread;
    private final Map<String, Long> latestStamps = new ConcurrentHashMap<>();
    private volatile long lastJobEndNanos = System.nanoTime() - SETTLING.toNanos();

    Offers(Node node, Executor thread) {
        this.node = node;
        this.thread = thread;
    }

    @Override
    public void ended(Lease lease) {
        if (lease.owner() instanceof Owner.Job) {
            lastJobEndNanos = System.nanoTime();
        }
    }

    CompletableFuture<Answer> make(Order order, boolean canFence) {
        Request request = request(order);
        if (order.terms().keepsPlace() && order.count() > 0) {
            keepPlace(order, request);
        }
        return node.catchUp()
                .thenComposeAsync(
                        fresh -> node.conductor().query(table -> answer(table, request, order, canFence)), thread);
    }

    private Answer answer(LeaseTable table, Request request, Order order, boolean canFence) {
        // GPUs that the job holds here from a try that went wrong will be given up for the next.
        Predicate<GpuStatus> leftOver = status -> status.inService()
                && status.leases().stream()
                        .anyMatch(lease -> lease.id().equals(order.run().owner().leaseId()));
        Obstacles obstacles = table.obstaclesTo(request);
        List<Gpu> open = table.openTo(request);
        List<GpuStatus> inService =
                obstacles.suitable().stream().filter(GpuStatus::inService).toList();
        boolean leaving = inService.stream()
                .anyMatch(status -> status.state() == GpuStatus.State.BUSY
                        || status.leases().stream().limit(1).anyMatch(lease -> lease.owner() instanceof Owner.Program));
        Topology topology = table.topology();
        Set<Integer> near = topology.near(request.cpus());
        List<Answer.Offered> gpus = obstacles.pool().stream()
                .map(status -> new Answer.Offered(
                        status.gpu().index(),
                        status.gpu().minor(),
                        inService.contains(status),
                        inService.contains(status) && (open.contains(status.gpu()) || leftOver.test(status)),
                        near.contains(status.gpu().index()),
                        obstacles.pool().stream()
                                .map(other -> topology.score(
                                        status.gpu().index(), other.gpu().index()))
                                .toList()))
                .toList();
        return new Answer(
                "",
                gpus,
                leaving && System.nanoTime() - lastJobEndNanos < SETTLING.toNanos(),
                inService.size() < request.count() ? Explain.tooFew(obstacles) : Explain.inTheWay(obstacles),
                canFence);
    }

    private void keepPlace(Order order, Request request) {
        String id = placeId(order.run());
        latestStamps.put(id, order.stamp());
        node.conductor().post(new Event.Requested(request.keepingPlace(id), Holdings.NONE));
        Threads.whenDone(Threads.delay(PLACE_KEPT), () -> {
            if (latestStamps.remove(id, order.stamp())) {
                node.conductor().post(new Event.Ended(id));
            }
        });
    }

    void leaveQueue(JobRun run) {
        if (latestStamps.remove(placeId(run)) != null) {
            node.conductor().post(new Event.Ended(placeId(run)));
        }
    }

    /** The id of the job's place in the queue. It sorts just after the job's own request, so it never blocks that. */
    private static String placeId(JobRun run) {
        return run.owner().leaseId() + " ";
    }

    /** For an offer, which has a count, or a reservation, which has indices. */
    Request request(Order order) {
        int count = Math.max(1, Math.max(order.count(), order.indices().size()));
        Terms terms = order.terms();
        return new Request(
                order.run().owner().leaseId(),
                order.run().user(),
                order.run().owner(),
                count,
                terms.filter(order.indices()),
                terms.computeMode().or(() -> node.settings().modeFor(count)),
                Optional.empty(),
                Optional.of(order.run().id()),
                terms.starting() ? Request.Manner.STARTING_JOB : Request.Manner.NO_WAIT,
                Instant.ofEpochMilli(terms.sinceMillis()),
                Tenure.PLAIN,
                Request.NO_QUOTA,
                // A sister cannot know the job's processors yet.
                order.host().equals(order.run().motherSuperior())
                        ? CpuList.parse(
                                new ProcSnapshot().cpuList(order.run().parent().pid()))
                        : Set.of());
    }
}
