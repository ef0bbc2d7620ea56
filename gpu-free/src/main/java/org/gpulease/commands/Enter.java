package org.gpulease.commands;

import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "enter",
        customSynopsis = "gpulease enter JOB [-- COMMAND...]",
        description = {
            "Starts a shell, or COMMAND, on the GPUs that a job of yours has on this host.",
            "It is behind the job's fence and has the job's variables. What it leaves on those GPUs is ended with the"
                    + " job.%n"
        },
        footer = {
            "%nExample:",
            "  ssh -t n2 gpulease enter 4720 -- nvidia-smi",
            Commands.EXIT_CODES + " Once COMMAND runs, its own."
        })
final class Enter implements UserCommand {
    @Parameters(paramLabel = "JOB", description = "The job's id. The server's name may be left off.")
    String job = "";

    @Override
    public CompletableFuture<Outcome> run(Session session) {
        return session.jobs().enter(job.strip()).thenApply(Outcome.Enter::new);
    }
}
