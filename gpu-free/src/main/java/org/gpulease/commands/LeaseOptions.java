package org.gpulease.commands;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Failure;
import org.gpulease.api.Leases;
import org.gpulease.api.Numbering;
import org.gpulease.api.Session;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Tenure;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that gpu-free and {@code gpulease run} share. */
final class LeaseOptions {
    enum Format {
        INDEX,
        UUID
    }

    @Option(
            names = {"-n", "--count"},
            paramLabel = "N",
            description = "How many GPUs: all of them or none.")
    @Nullable
    Integer count;

    @Option(names = "--no-wait", description = "Fails at once if they are not free.")
    boolean noWait;

    @Option(names = "--timeout", paramLabel = "TIME", description = "Waits at most this long, as in 30s, 10m or 2h.")
    @Nullable
    Duration timeout;

    @Mixin
    FilterOptions kinds = new FilterOptions();

    @Option(
            names = "--gpus",
            paramLabel = "LIST",
            description = "Only from among these GPUs, by index or UUID, as in 2,3 or 4-7.")
    @Nullable
    String gpus;

    @Option(
            names = "--mode",
            paramLabel = "MODE",
            converter = Values.LeaseMode.class,
            completionCandidates = Values.LeaseMode.class,
            description = "exclusive_process, or default to let several processes use each GPU.")
    @Nullable
    ComputeMode mode;

    @Option(
            names = "--shared",
            description = "Shares the least loaded GPUs with other --shared leases, in default mode.")
    boolean shared;

    @Option(
            names = "--time",
            paramLabel = "TIME",
            description = "Ends the lease after this long, in place of the site's default.")
    @Nullable
    Duration time;

    @Option(
            names = "--format",
            paramLabel = "index|uuid",
            description =
                    "How to name the GPUs. Without it: indices where CUDA is sure to agree with them, else UUIDs.")
    @Nullable
    Format format;

    @Option(names = "--pid", paramLabel = "PID", description = "Holds the lease for this process of yours.")
    @Nullable
    Integer pid;

    CompletableFuture<Leases.Spec> spec(Session session) {
        String list = gpus;
        return list == null
                ? completedFuture(spec(Set.of()))
                : session.jobs()
                        .gpus()
                        .thenApply(all ->
                                spec(GpuList.indices(list, all, session.jobs().numbering())));
    }

    private Leases.Spec spec(Set<Integer> indices) {
        if (noWait && timeout != null) {
            throw Failure.usage("--no-wait and --timeout contradict each other; give one of them");
        }
        if (shared && mode == ComputeMode.EXCLUSIVE_PROCESS) {
            throw Failure.usage("--shared and --mode exclusive_process contradict each other; give one of them");
        }
        if (time != null && time.isZero()) {
            throw Failure.usage("a lease cannot last no time; give a longer --time, or none");
        }
        return new Leases.Spec(
                count == null ? 1 : count,
                kinds.filter(indices),
                shared ? Optional.of(ComputeMode.DEFAULT) : Optional.ofNullable(mode),
                noWait ? Optional.of(Duration.ZERO) : Optional.ofNullable(timeout),
                new Tenure(shared, Optional.ofNullable(time)));
    }

    Leases.Recipient holder(Leases.Recipient usual) {
        return pid == null ? usual : new Leases.Recipient.Pid(pid);
    }

    /** The lease's value for CUDA_VISIBLE_DEVICES. */
    String value(Session session, Lease lease, boolean pciOrder) {
        Numbering numbering = session.jobs().numbering();
        if (format == Format.INDEX && !numbering.numbersHold(lease.gpus(), pciOrder)) {
            session.caller()
                    .tell(
                            pciOrder
                                    ? "with a failed GPU, MIG or a fence that holds other GPUs, CUDA numbers the GPUs differently; leave out --format index"
                                    : "CUDA may number the GPUs differently; export CUDA_DEVICE_ORDER=PCI_BUS_ID");
        }
        if (format == null) {
            return numbering.value(lease.gpus(), pciOrder);
        }
        return format == Format.INDEX ? numbering.numbers(lease.gpus()) : Gpu.uuids(lease.gpus());
    }
}
