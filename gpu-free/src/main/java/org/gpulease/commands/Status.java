package org.gpulease.commands;

import java.util.concurrent.CompletableFuture;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description = "Shows this node's GPUs, who holds them and who waits.",
        footer = {"%nExample:", "  gpulease status --json | jq '.gpus[].state'", Commands.EXIT_CODES})
final class Status implements Action {
    @Option(names = "--json", description = "Prints JSON.")
    boolean json;

    @Mixin
    HelpOptions helpOptions = new HelpOptions();

    @Override
    public CompletableFuture<Outcome> run(Session session) {
        return session.leases().status().thenApply(status -> {
            session.caller().print(json ? StatusJson.of(status) : StatusTable.of(status));
            status.driverFault().ifPresent(fault -> {
                throw new Failure(ExitCode.FAILED, fault);
            });
            return Outcome.SUCCESS;
        });
    }
}
