package org.gpulease.commands;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.gpulease.api.Failure;
import org.gpulease.api.Leases;
import org.gpulease.api.Numbering;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import org.gpulease.lease.Lease;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say which of the caller's leases are meant. */
final class LeaseSelection {
    @Option(names = "--pid", paramLabel = "PID", description = "The leases of this process of yours.")
    @Nullable
    Integer pid;

    @Option(
            names = "--gpu",
            paramLabel = "GPU",
            split = ",",
            description = "Your leases on these GPUs, by index or UUID.")
    List<String> gpus = new ArrayList<>();

    /** Acts on each chosen lease or, if none is named and the calling shell holds none, on the caller's job. */
    CompletableFuture<Outcome> apply(
            Session session,
            Function<Lease, CompletableFuture<Void>> onLease,
            Supplier<CompletableFuture<Void>> onJob) {
        return chosen(session.leases(), session.jobs().numbering())
                .thenCompose(leases -> {
                    if (!leases.isEmpty()) {
                        return CompletableFuture.allOf(
                                leases.stream().map(onLease).toArray(CompletableFuture<?>[]::new));
                    } else if (pid == null && session.jobs().current().isPresent()) {
                        return onJob.get();
                    }
                    throw new Failure((pid == null ? "this shell" : "pid " + pid)
                            + " holds no lease; see 'gpulease status', and name one of yours with --gpu");
                })
                .thenApply(done -> Outcome.SUCCESS);
    }

    private CompletableFuture<List<Lease>> chosen(Leases leases, Numbering numbering) {
        if (gpus.isEmpty()) {
            return leases.heldBy(pid == null ? OptionalInt.empty() : OptionalInt.of(pid));
        } else if (pid != null) {
            throw Failure.usage("--pid and --gpu both name leases; give one of them");
        }
        return leases.own()
                .thenApply(own -> gpus.stream()
                        .map(gpu -> innermostOn(gpu.strip(), own, numbering))
                        .distinct()
                        .toList());
    }

    private static Lease innermostOn(String name, List<Lease> own, Numbering numbering) {
        return own.stream()
                .filter(lease -> lease.gpus().stream().anyMatch(gpu -> numbering.isNamed(gpu, name)))
                .reduce((outer, inner) -> inner)
                .orElseThrow(() -> Failure.notAllowed(
                        "none of your processes holds GPU " + name + "; 'gpulease status' shows who does"));
    }
}
