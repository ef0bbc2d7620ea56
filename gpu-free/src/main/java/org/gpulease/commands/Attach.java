package org.gpulease.commands;

import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "attach",
        description = "Opens the NVIDIA driver again after a detach. For root.",
        footer = {"%nExample:", "  gpulease attach && gpulease resume --all", Commands.EXIT_CODES})
final class Attach implements UserCommand {
    @Mixin
    HelpOptions helpOptions = new HelpOptions();

    @Override
    public CompletableFuture<Outcome> run(Session session) {
        return session.maintenance().attach().thenApply(done -> Outcome.SUCCESS);
    }
}
