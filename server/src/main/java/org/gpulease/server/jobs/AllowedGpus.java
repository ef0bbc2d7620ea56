package org.gpulease.server.jobs;

import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.node.fence.DeviceFence;
import org.gpulease.server.jobs.Fences.Member;

/** Which GPUs each fence allows: its job's share, and what its processes have leased from the node. For any thread. */
final class AllowedGpus {
    private record Widening(Member member, List<Gpu> gpus) {}

    private final JobFiles files;

    /** By job id: the GPUs that the job may use. */
    private final Map<String, List<Gpu>> shares = new ConcurrentHashMap<>();

    /** By lease id. */
    private final Map<String, Widening> widenings = new ConcurrentHashMap<>();

    /** By UUID, since a recovered lease does not tell them. */
    private final Map<String, Integer> minors = new ConcurrentHashMap<>();

    /** @param leases those that the table has recovered */
    AllowedGpus(JobFiles files, List<Lease> leases) {
        this.files = files;
        for (Lease lease : leases) {
            if (lease.owner() instanceof Owner.Job job
                    && files.find(job.jobId())
                            .filter(record -> record.stage() == JobRecord.Stage.CONFIRMED)
                            .isPresent()) {
                shares.put(job.jobId(), lease.gpus());
            }
        }
    }

    /** Notes the GPU's minor number, and returns whether the GPU is new. */
    boolean learn(Gpu gpu) {
        return gpu.minor() >= 0 && minors.put(gpu.uuid(), gpu.minor()) == null;
    }

    Set<Integer> knownMinors() {
        return Set.copyOf(minors.values());
    }

    void open(String jobId, List<Gpu> share) {
        share.forEach(this::learn);
        shares.put(jobId, share);
    }

    void close(String jobId) {
        shares.remove(jobId);
    }

    void widen(Member member, Lease lease) {
        lease.gpus().forEach(this::learn);
        widenings.put(lease.id(), new Widening(member, lease.gpus()));
    }

    /** Returns whose fence the lease had widened. */
    Optional<Member> narrow(String leaseId) {
        return Optional.ofNullable(widenings.remove(leaseId)).map(Widening::member);
    }

    Set<String> wideningLeases() {
        return Set.copyOf(widenings.keySet());
    }

    /** Of the device files that the fence may open. */
    Set<Integer> minorsOf(Member member) throws IOException {
        List<String> uuids = gpusOf(member).stream().map(Gpu::uuid).toList();
        if (!minors.keySet().containsAll(uuids)) {
            throw new IOException("the driver does not show all of its GPUs");
        }
        return isOpen(member)
                ? DeviceFence.gpuFiles().keySet()
                : uuids.stream().map(minors::get).collect(toSet());
    }

    Optional<JobRecord> recordOf(Member member) {
        return member.jobId().flatMap(files::find);
    }

    List<Gpu> gpusOf(Member member) {
        return Stream.concat(
                        recordOf(member).map(JobRecord::run).filter(member::isOf).stream()
                                .flatMap(run -> shareOf(run.id()).stream()),
                        widenings.values().stream()
                                .filter(widening -> widening.member().equals(member))
                                .flatMap(widening -> widening.gpus().stream()))
                .toList();
    }

    List<String> leasesOf(Member member) {
        return widenings.entrySet().stream()
                .filter(entry -> entry.getValue().member().equals(member))
                .map(Map.Entry::getKey)
                .toList();
    }

    List<Gpu> shareOf(String jobId) {
        return shares.getOrDefault(jobId, List.of());
    }

    boolean isWidened(Member member) {
        return !leasesOf(member).isEmpty();
    }

    /** Whether the job took its GPUs later, unfenced. It has the host's indices then, which hold only if it sees all. */
    boolean isOpen(Member member) {
        return !member.user().isEmpty()
                && recordOf(member)
                        .filter(record -> !record.fenced()
                                && member.isOf(record.run())
                                && !shareOf(record.run().id()).isEmpty())
                        .isPresent();
    }
}
