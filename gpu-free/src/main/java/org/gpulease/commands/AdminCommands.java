package org.gpulease.commands;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands with which root takes GPUs out of service and puts them back. */
final class AdminCommands {
    private AdminCommands() {}

    @Command(
            name = "drain",
            sortOptions = false,
            description = {
                "Takes GPUs out of service. For root.",
                "Their leases run on, and no new one is given until they are resumed, even after a reboot.%n"
            },
            footer = {"%nExample:", "  gpulease drain --all --wait --reason 'driver upgrade'", Commands.EXIT_CODES})
    static final class Drain implements UserCommand {
        private static final int LONGEST_REASON = 200;

        @Mixin
        Targets targets = new Targets();

        @Option(names = "--reason", paramLabel = "TEXT", description = "Shown to users, in at most 200 characters.")
        String reason = "";

        @Option(names = "--wait", description = "Returns only once they have no lease and no process.")
        boolean wait;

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

    @Command(
            name = "resume",
            sortOptions = false,
            description =
                    "Puts drained or failed GPUs back in service, and those that are busy with no process. For root.",
            footer = {"%nExample:", "  gpulease resume 3", Commands.EXIT_CODES})
    static final class Resume implements UserCommand {
        @Mixin
        Targets targets = new Targets();

        @Override
        public CompletableFuture<Outcome> run(Session session) {
            return session.maintenance().resume(targets.names("resume")).thenApply(done -> Outcome.SUCCESS);
        }
    }

    @Command(
            name = "detach",
            description = {
                "Lets go of the NVIDIA driver. For root.",
                "While the daemon has it open, no GPU can be reset, no MIG mode changed and no module unloaded.%n"
            },
            footer = {
                "%nExample:",
                "  gpulease drain --all --wait && gpulease detach && nvidia-smi -r",
                Commands.EXIT_CODES
            })
    static final class Detach implements UserCommand {
        @Override
        public CompletableFuture<Outcome> run(Session session) {
            return session.maintenance().detach().thenApply(done -> Outcome.SUCCESS);
        }
    }

    @Command(
            name = "attach",
            description = "Opens the NVIDIA driver again after a detach. For root.",
            footer = {"%nExample:", "  gpulease attach && gpulease resume --all", Commands.EXIT_CODES})
    static final class Attach implements UserCommand {
        @Override
        public CompletableFuture<Outcome> run(Session session) {
            return session.maintenance().attach().thenApply(done -> Outcome.SUCCESS);
        }
    }

    /** The GPUs that an admin's command is about. */
    static final class Targets {
        @Parameters(paramLabel = "GPU", split = ",", description = "An index or UUID.")
        List<String> gpus = new ArrayList<>();

        @Option(names = "--all", description = "All of this node's GPUs.")
        boolean all;

        /** None for all. */
        List<String> names(String command) {
            if (all != gpus.isEmpty()) {
                throw Commands.usage("gpulease " + command, "name the GPUs, or else give --all");
            }
            return gpus.stream().map(String::strip).toList();
        }
    }
}
