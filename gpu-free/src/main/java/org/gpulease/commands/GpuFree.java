package org.gpulease.commands;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.joining;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.gpulease.api.Failure;
import org.gpulease.api.Leases;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Tenure;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "gpu-free",
        sortOptions = false,
        sortSynopsis = false,
        description = {
            "Leases GPUs to the calling shell, and prints the value for CUDA_VISIBLE_DEVICES. It waits its turn. The"
                    + " lease ends when the shell, and what it has started since, have ended. On any failure it"
                    + " prints -1, which hides all GPUs.",
            "Without -n it takes one GPU. In a batch job it prints the job's GPUs on this host, and first leases one"
                    + " for each processor if the job has none.%n"
        },
        footer = {
            "%nExamples:",
            "  export CUDA_VISIBLE_DEVICES=$(gpu-free)",
            "  setenv CUDA_VISIBLE_DEVICES `gpu-free -n 2 --model V100`",
            Commands.EXIT_CODES
        })
final class GpuFree implements UserCommand {
    @Mixin
    LeaseOptions options = new LeaseOptions();

    @Override
    public CompletableFuture<Outcome> run(Session session) {
        boolean pciOrder = session.caller().variable("CUDA_DEVICE_ORDER").equals(Optional.of("PCI_BUS_ID"));
        return options.spec(session).thenCompose(spec -> lease(session, spec)).thenApply(lease -> {
            session.caller().print(options.value(session, lease, pciOrder) + "\n");
            return Outcome.SUCCESS;
        });
    }

    private CompletableFuture<Lease> lease(Session session, Leases.Spec spec) {
        Supplier<CompletableFuture<Lease>> ordinary =
                () -> session.leases().take(options.holder(new Leases.Recipient.CallingShell()), spec);
        if (options.count != null
                || options.pid != null
                || options.gpus != null
                || !spec.tenure().equals(Tenure.PLAIN)
                || session.jobs().current().isEmpty()) {
            return ordinary.get();
        }
        return session.leases()
                .isBeneathRun()
                .thenCompose(beneath -> beneath
                        ? ordinary.get()
                        : jobsShare(session, spec)
                                .thenCompose(share ->
                                        session.leases().awaitTurn(share, spec).thenApply(turn -> share)));
    }

    private static CompletableFuture<Lease> jobsShare(Session session, Leases.Spec spec) {
        return session.jobs().share().thenCompose(share -> {
            if (share.isEmpty()) {
                return session.jobs().takeShares(spec);
            }
            Lease lease = share.get();
            if (!lease.gpus().stream().allMatch(spec.filter()::matches)) {
                throw new Failure(
                        "this job's GPUs here (%s) are not all of the kind asked for; add -n to choose among them, or submit to other nodes"
                                .formatted(lease.gpus().stream()
                                        .map(Gpu::name)
                                        .distinct()
                                        .collect(joining(", "))));
            }
            return spec.mode()
                    .map(mode -> session.jobs().changeMode(mode).thenApply(done -> lease))
                    .orElse(completedFuture(lease));
        });
    }
}
