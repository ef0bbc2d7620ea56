package org.gpulease.commands;

import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "detach",
        description = {
            "Lets go of the NVIDIA driver. For root.",
            "While the daemon has it open, no GPU can be reset, no MIG mode changed and no module unloaded.%n"
        },
        footer = {"%nExample:", "  gpulease drain --all --wait && gpulease detach && nvidia-smi -r", Commands.EXIT_CODES
        })
final class Detach implements UserCommand {
    @Mixin
    HelpOptions helpOptions = new HelpOptions();

    @Override
    public CompletableFuture<Outcome> run(Session session) {
        return session.maintenance().detach().thenApply(done -> Outcome.SUCCESS);
    }
}
