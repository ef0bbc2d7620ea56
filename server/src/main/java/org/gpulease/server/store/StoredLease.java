package org.gpulease.server.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.Tenure;
import org.gpulease.lease.Trail;
import org.jspecify.annotations.Nullable;

/** A lease file's content. "" stands for none; a job's lease has no holder, and a process's no job. */
public record StoredLease(
        int version,
        String id,
        String user,
        List<Card> gpus,
        String pool,
        String mode,
        String since,
        boolean shared,
        String timeLimit,
        String job,
        @Nullable String jobName,
        @Nullable Holder holder) {
    private static final int VERSION = 1;

    public record Card(int index, String uuid) {}

    public record Holder(
            String process,
            int uid,
            String name,
            boolean run,
            String call,
            List<String> ancestors,
            String image,
            List<String> outputs,
            String preset,
            String heir,
            List<String> signs) {

        static Holder of(Owner.Program owner) {
            Trail trail = owner.trail();
            return new Holder(
                    owner.process().toString(),
                    owner.uid(),
                    owner.name(),
                    owner.isPool(),
                    trail.call().toString(),
                    trail.ancestors().stream().map(ProcessId::toString).toList(),
                    trail.image(),
                    trail.outputs(),
                    trail.preset(),
                    trail.heir().map(ProcessId::toString).orElse(""),
                    trail.signs().stream().map(Trail.Sign::name).sorted().toList());
        }

        Owner toOwner() {
            var trail = new Trail(
                    ProcessId.parse(call),
                    ancestors.stream().map(ProcessId::parse).toList(),
                    requireNonNull(image),
                    outputs,
                    requireNonNull(preset),
                    unlessEmpty(heir).map(ProcessId::parse),
                    signs.stream().map(Trail.Sign::valueOf).collect(toSet()));
            return new Owner.Program(ProcessId.parse(process), uid, requireNonNull(name), run, trail);
        }
    }

    static StoredLease of(Lease lease) {
        return new StoredLease(
                VERSION,
                lease.id(),
                lease.user(),
                lease.gpus().stream()
                        .map(gpu -> new Card(gpu.index(), gpu.uuid()))
                        .toList(),
                lease.pool().orElse(""),
                lease.mode().map(ComputeMode::toString).orElse(""),
                lease.since().toString(),
                lease.tenure().shared(),
                lease.tenure().timeLimit().map(Duration::toString).orElse(""),
                lease.owner() instanceof Owner.Job job ? job.jobId() : "",
                lease.owner() instanceof Owner.Job job ? job.name() : "",
                lease.owner() instanceof Owner.Program program ? Holder.of(program) : null);
    }

    /** Its GPUs have only index and UUID until the driver describes them. */
    Lease toLease() {
        Json.requireVersion(version, VERSION);
        return new Lease(
                requireNonNull(id),
                requireNonNull(user),
                job.isEmpty() ? requireNonNull(holder).toOwner() : new Owner.Job(job, requireNonNullElse(jobName, "")),
                gpus.stream()
                        .map(card -> Gpu.undescribed(card.index(), card.uuid()))
                        .toList(),
                unlessEmpty(pool),
                unlessEmpty(mode).map(ComputeMode::named),
                Instant.parse(since),
                new Tenure(shared, unlessEmpty(timeLimit).map(Duration::parse)));
    }

    static Optional<String> unlessEmpty(String text) {
        return text.isEmpty() ? Optional.empty() : Optional.of(text);
    }
}
