package org.gpulease.commands;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Leases;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "run",
        sortOptions = false,
        sortSynopsis = false,
        showEndOfOptionsDelimiterInUsageHelp = true,
        description = {
            "Leases GPUs, then becomes COMMAND.",
            "It takes one GPU unless told otherwise, and waits its turn. Inside a job with GPUs, or another run, it"
                    + " takes them from those. The lease ends when COMMAND and what it started have ended.%n"
        },
        footer = {
            "%nExample:",
            "  for f in *.in; do gpulease run -- pmemd.cuda -i $f -o $f.out & done; wait",
            Commands.EXIT_CODES + " Once COMMAND runs, its own."
        })
final class Run implements UserCommand {
    @Mixin
    LeaseOptions options = new LeaseOptions();

    /** Only what was typed without {@code --}: the relay keeps back what follows that. */
    @Parameters(paramLabel = "COMMAND", description = "The program and its arguments.")
    List<String> command = new ArrayList<>();

    @Override
    public CompletableFuture<Outcome> run(Session session) {
        if (command.isEmpty() && session.caller().withheldArguments() == 0) {
            throw Commands.usage("gpulease run", "there is no command to run; put it after --");
        }

        return options.spec(session)
                .thenCompose(spec -> session.leases().take(options.holder(new Leases.Recipient.Command()), spec))
                .thenCompose(lease -> tellOfValueSetAside(session, lease)
                        .thenApply(told -> new Outcome.Exec(
                                command.size(), options.value(session, lease, true), Gpu.uuids(lease.gpus()))));
    }

    /** Unless the value is a job's or an earlier lease's, its user set it, and may take it for a limit. */
    private CompletableFuture<Void> tellOfValueSetAside(Session session, Lease lease) {
        String value =
                session.caller().variable("CUDA_VISIBLE_DEVICES").orElse("").strip();
        List<String> named = List.of(value.split("\\s*,\\s*", -1));
        if (!value.matches("(\\d|GPU-|MIG-).{0,999}")
                || options.gpus != null
                || lease.pool().isPresent()
                || lease.gpus().stream().allMatch(gpu -> named.stream().anyMatch(gpu::isNamed))) {
            return CompletableFuture.allOf();
        }
        return session.leases().own().thenAccept(own -> {
            if (own.stream()
                    .noneMatch(other -> other.isNamedBy(value) && !other.id().equals(lease.id()))) {
                session.caller()
                        .tell(
                                "CUDA_VISIBLE_DEVICES=%s is set aside, and this is GPU %s; to keep to those, give --gpus %s"
                                        .formatted(value, Gpu.indices(lease.gpus()), value));
            }
        });
    }
}
