package org.gpulease.commands;

import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "release",
        sortOptions = false,
        description = {
            "Ends a lease early.",
            "Without options it ends those of the calling shell, or else what gpu-free took for the calling job. A GPU"
                    + " is not handed on while a program is still on it.%n"
        },
        footer = {"%nExample:", "  gpulease release; export CUDA_VISIBLE_DEVICES=-1", Commands.EXIT_CODES})
final class Release implements UserCommand {
    @Mixin
    LeaseSelection selection = new LeaseSelection();

    @Override
    public CompletableFuture<Outcome> run(Session session) {
        return selection.apply(session, session.leases()::release, session.jobs()::releaseShares);
    }
}
