package org.gpulease.commands;

import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "resume",
        sortOptions = false,
        description = "Puts drained or failed GPUs back in service, and those that are busy with no process. For root.",
        footer = {"%nExample:", "  gpulease resume 3", Commands.EXIT_CODES})
final class Resume implements UserCommand {
    @Mixin
    Targets targets = new Targets();

    @Mixin
    HelpOptions helpOptions = new HelpOptions();

    @Override
    public CompletableFuture<Outcome> run(Session session) {
        return session.maintenance().resume(targets.names("resume")).thenApply(done -> Outcome.SUCCESS);
    }
}
