package org.gpulease.commands;

import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import org.gpulease.lease.ComputeMode;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "mode",
        sortOptions = false,
        description = {
            "Changes the compute mode of GPUs that you hold.",
            "Without options it changes those of the calling shell, or else the calling job's on all of its hosts.%n"
        },
        footer = {"%nExample:", "  gpulease mode default; mpirun -np 2 pmemd.cuda.MPI", Commands.EXIT_CODES})
final class Mode implements UserCommand {
    @Parameters(
            paramLabel = "MODE",
            converter = Values.LeaseMode.class,
            completionCandidates = Values.LeaseMode.class,
            description = "default, which lets several processes use each GPU, or exclusive_process.")
    ComputeMode mode = ComputeMode.DEFAULT;

    @Mixin
    LeaseSelection selection = new LeaseSelection();

    @Override
    public CompletableFuture<Outcome> run(Session session) {
        return selection.apply(
                session,
                lease -> session.leases().changeMode(lease, mode),
                () -> session.jobs().changeMode(mode));
    }
}
