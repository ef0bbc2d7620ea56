package org.gpulease.commands;

import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import org.gpulease.commands.view.NodeView;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "status",
        description = "Shows this node's GPUs, who holds them and who waits.",
        footer = {"%nExample:", "  gpulease status --json | jq '.gpus[].state'", Commands.EXIT_CODES})
final class Status implements UserCommand {
    @Mixin
    ViewOptions view = new ViewOptions();

    @Override
    public CompletableFuture<Outcome> run(Session session) {
        return session.leases()
                .status()
                .thenApply(session.cluster()::report)
                .thenApply(node ->
                        view.show(session.caller(), node, sheet -> NodeView.write(node, sheet), node.driverFault()));
    }
}
