package org.gpulease.commands;

import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import picocli.CommandLine.Command;

@Command(
        name = "gpulease",
        description = "Leases this node's GPUs, and shows who has them.",
        footer = {"%nExample:", "  gpulease run -n 2 -- python train.py", Commands.EXIT_CODES})
final class Gpulease implements UserCommand {
    @Override
    public CompletableFuture<Outcome> run(Session session) {
        throw Commands.usage("gpulease", "name a command, such as run or status");
    }
}
