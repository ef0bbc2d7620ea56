package org.gpulease.commands;

import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;

/** A command whose options have been parsed into it.  */
interface UserCommand {
    CompletableFuture<Outcome> run(Session session);
}
