package org.gpulease.commands;

import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "drain",
        sortOptions = false,
        description = {
            "Takes GPUs out of service. For root.",
            "Their leases run on, and no new one is given until they are resumed, even after a reboot.%n"
        },
        footer = {"%nExample:", "  gpulease drain --all --wait --reason 'driver upgrade'", Commands.EXIT_CODES})
final class Drain implements UserCommand {
    private static final int LONGEST_REASON = 200;

    @Mixin
    Targets targets = new Targets();

    @Option(names = "--reason", paramLabel = "TEXT", description = "Shown to users, in at most 200 characters.")
    String reason = "";

    @Option(names = "--wait", description = "Returns only once they have no lease and no process.")
    boolean wait;

    @Mixin
    HelpOptions helpOptions = new HelpOptions();

    @Override
    public CompletableFuture<Outcome> run(Session session) {
        if (reason.length() > LONGEST_REASON) {
            throw Commands.usage("gpulease drain", "the reason is over " + LONGEST_REASON + " characters");
        }
        return session.maintenance()
                .drain(targets.names("drain"), reason.strip(), wait)
                .thenApply(done -> Outcome.SUCCESS);
    }
}
