package org.gpulease.server.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Custody;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.Tenure;
import org.gpulease.lease.job.Order;
import org.jspecify.annotations.Nullable;

/** A lease file's content. "" stands for none; a job's lease has no holder, and a process's no job. */
public record StoredLease(
        int version,
        String id,
        String user,
        List<StoredGpu> gpus,
        String pool,
        String mode,
        String since,
        boolean shared,
        String timeLimit,
        String job,
        @Nullable String jobName,
        @Nullable StoredOwner holder) {
    private static final int VERSION = 1;

    public record StoredGpu(int index, String uuid) {}

    /** Those that may be null are not in files that 0.2.0 wrote. Those have one {@code heir} for all readers. */
    public record StoredOwner(
            String process,
            int uid,
            String name,
            boolean run,
            String call,
            List<String> ancestors,
            String image,
            String preset,
            List<String> signs,
            @Nullable String heir,
            @Nullable Integer group,
            @Nullable Integer session,
            @Nullable List<StoredReader> readers,
            @Nullable List<String> holders,
            @Nullable String ownerEnd,
            @Nullable List<String> fence) {

        static StoredOwner of(Owner.Program owner) {
            Custody custody = owner.custody();
            return new StoredOwner(
                    owner.process().toString(),
                    owner.uid(),
                    owner.name(),
                    owner.isPool(),
                    custody.call().toString(),
                    custody.family().ancestors().stream()
                            .map(ProcessId::toString)
                            .toList(),
                    custody.family().image(),
                    custody.preset(),
                    custody.signs().stream().map(Custody.Sign::name).sorted().toList(),
                    null,
                    custody.family().group(),
                    custody.family().session(),
                    custody.readers().stream().map(StoredReader::of).toList(),
                    custody.holders().stream().map(ProcessId::toString).toList(),
                    custody.ownerEnd().map(ProcessId::toString).orElse(""),
                    custody.fence());
        }

        Owner toOwner() {
            List<StoredReader> all = requireNonNullElseGet(
                    readers,
                    () -> Stream.of(process, requireNonNull(heir))
                            .filter(id -> !id.isEmpty())
                            .map(id -> new StoredReader(id, 0, 0, true))
                            .toList());
            var custody = new Custody(
                    ProcessId.parse(call),
                    new Custody.Family(
                            ancestors.stream().map(ProcessId::parse).toList(),
                            requireNonNullElse(group, Custody.Family.UNKNOWN.group()),
                            requireNonNullElse(session, Custody.Family.UNKNOWN.session()),
                            requireNonNull(image)),
                    requireNonNull(preset),
                    requireNonNullElse(fence, List.of()),
                    all.stream().map(StoredReader::toReader).toList(),
                    signs.stream().map(Custody.Sign::valueOf).collect(toSet()),
                    requireNonNullElse(holders, List.<String>of()).stream()
                            .map(ProcessId::parse)
                            .toList(),
                    unlessEmpty(requireNonNullElse(ownerEnd, "")).map(ProcessId::parse));
            return new Owner.Program(ProcessId.parse(process), uid, requireNonNull(name), run, custody);
        }
    }

    public record StoredReader(String process, int thread, long faults, boolean captures) {
        static StoredReader of(Custody.Reader reader) {
            return new StoredReader(reader.process().toString(), reader.thread(), reader.faults(), reader.captures());
        }

        Custody.Reader toReader() {
            return new Custody.Reader(ProcessId.parse(process), thread, faults, captures);
        }
    }

    static StoredLease of(Lease lease) {
        return new StoredLease(
                VERSION,
                lease.id(),
                lease.user(),
                lease.gpus().stream()
                        .map(gpu -> new StoredGpu(gpu.index(), gpu.uuid()))
                        .toList(),
                lease.pool().orElse(""),
                lease.mode().map(ComputeMode::toString).orElse(""),
                lease.since().toString(),
                lease.tenure().shared(),
                lease.tenure().timeLimit().map(Duration::toString).orElse(""),
                lease.owner() instanceof Owner.Job job ? job.jobId() : "",
                lease.owner() instanceof Owner.Job job ? job.name() : "",
                lease.owner() instanceof Owner.Program program ? StoredOwner.of(program) : null);
    }

    /** Its GPUs have only index and UUID until the driver describes them. */
    Lease toLease() {
        Order.requireVersion(version, VERSION);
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
