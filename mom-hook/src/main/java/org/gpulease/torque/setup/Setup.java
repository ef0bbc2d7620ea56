package org.gpulease.torque.setup;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.config.Tool;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** gpuleased setup. */
@Command(
        name = "setup",
        sortOptions = false,
        abbreviateSynopsis = true,
        description = {
            "Connects gpulease to the Torque and Maui of this host, while jobs run. Run it as root on each GPU node, and"
                    + " then on the head.",
            "On a node it chains the prologue, epilogue and job starter with your own, has pbs_mom reread its"
                    + " configuration, and starts gpuleased. On the head it sets the GPU counts and the property of the"
                    + " nodes that are set up, adds operators, and under Maui starts the gate.",
            "It is safe to run again, also after it was interrupted. Settings that you give it as options are kept beside"
                    + " the configuration file.%n"
        },
        footer = {"%nExample:", "  gpuleased setup --dry-run"})
public final class Setup extends Tool {
    @Option(names = "--dry-run", order = 1, description = "Shows each change, with its diff, and makes none.")
    private boolean dryRun;

    @Option(
            names = "--undo",
            order = 2,
            description = "Puts back all that setup changed, waiting jobs' requests and compute modes included, and"
                    + " stops the services.")
    private boolean undo;

    @Option(
            names = "--without-maui",
            order = 3,
            description = "On a node of a Moab or pbs_sched cluster: leaves the node's size= alone, where otherwise"
                    + " it reports its GPUs.")
    private boolean withoutMaui;

    @Override
    protected int run(Gpus gpus) throws IOException {
        for (Path dir : List.of(settings.runDir, settings.stateDir)) {
            requireWritable(dir.toAbsolutePath());
        }
        if (dryRun) {
            work(gpus);
            return 0;
        }
        Files.createDirectories(settings.runDir);
        try (FileChannel lock = FileChannel.open(
                settings.runDir.resolve("setup.lock"),
                Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
            if (lock.tryLock() == null) {
                throw new Failure(ExitCode.FAILED, "another gpuleased setup is running here; wait for it to end");
            }
            work(gpus);
        }
        return 0;
    }

    private static void requireWritable(Path dir) {
        if (!Files.exists(dir)) {
            requireWritable(requireNonNull(dir.getParent()));
        } else if (!Files.isWritable(dir)) {
            throw new Failure(ExitCode.NOT_ALLOWED, "cannot write in " + dir + "; run setup as root");
        }
    }

    private void work(Gpus gpus) throws IOException {
        Host host = Host.find(settings);
        var journal = new Journal(settings.stateDir.toAbsolutePath());
        var plan = new Plan();
        if (undo) {
            planUndo(plan, host, journal, gpus);
        } else {
            planSetup(plan, host, journal, gpus);
        }
        if (plan.isEmpty()) {
            Plan.say(undo ? "Nothing is set up here." : "Nothing needs to change.");
        } else if (dryRun) {
            plan.show();
            Plan.say("That was a dry run: nothing has changed.");
        }
        if (!dryRun && (undo || !plan.isEmpty())) {
            plan.carryOut();
        }
        if (!dryRun && !plan.isEmpty()) {
            Plan.say(
                    undo
                            ? "Undone."
                            : "Done. 'gpuleased doctor' checks the result, and 'gpuleased setup --undo' takes it back.");
        }
        plan.showAdvice();
    }

    private void planSetup(Plan plan, Host host, Journal journal, Gpus gpus) throws IOException {
        if (!host.isHead() && !host.isNode() && Files.exists(host.torqueHome().resolve("server_priv/serverdb"))) {
            throw new Failure(ExitCode.FAILED, "this is the head, but pbs_server is not running; start it first");
        }
        boolean needsDaemon = host.isNode() || hasGpus(gpus, plan);
        introduce(host, needsDaemon);
        if (!needsDaemon && !host.isHead()) {
            return;
        }
        new StoredSettings(configFile, journal).plan(plan, host, settingsGiven());
        boolean settingsChanged = !plan.isEmpty();
        Service daemon = Service.daemon(configFile.path(), settings.runDir);
        if (host.isNode()) {
            new NodeSetup(host, settings, journal).plan(plan, daemon, gpus, withoutMaui);
        } else if (needsDaemon) {
            if (settingsChanged && daemon.isRunning()) {
                daemon.planRestart(plan);
            }
            daemon.planStart(plan);
        }
        if (!host.isHead()) {
            return;
        }
        var head = new HeadSetup(host, settings.ownName(), journal, Service.gate(configFile.path()));
        boolean changesOwnNode = host.isNode() && !plan.isEmpty();
        head.plan(plan, settingsChanged);
        if (changesOwnNode) {
            head.planOwnNode(plan, daemon);
        }
    }

    /** Off the nodes, a driver that does not work is no reason to stop. */
    private static boolean hasGpus(Gpus gpus, Plan plan) {
        try {
            return !gpus.read().isEmpty();
        } catch (Failure e) {
            plan.advise("gpuleased is not started here: " + e.getMessage());
            return false;
        }
    }

    private void introduce(Host host, boolean needsDaemon) {
        List<String> roles = new ArrayList<>();
        if (host.isNode()) {
            roles.add("a node");
        }
        if (host.isHead()) {
            roles.add(host.needsGate() ? "the head, with Maui" : "the head, without Maui");
        }
        if (roles.isEmpty()) {
            roles.add(needsDaemon ? "a host with GPUs and no pbs_mom" : "a login host, which needs only the commands");
        }
        Plan.say("This is " + String.join(" and ", roles) + ".");
        if (host.isNode()) {
            Plan.say(
                    switch (settings.unrequestedJobs) {
                        case HIDE ->
                            "New jobs that ask for no GPU will see none here until they call gpu-free. If some of yours"
                                    + " use GPUs without asking, give --unrequested-jobs leave or --implied-gpus.";
                        case LEAVE -> "Jobs that ask for no GPU will go on seeing all GPUs here, leased or not.";
                        case FORBID -> "New jobs that ask for no GPU will see none here, and cannot lease any.";
                    });
        }
    }

    private void planUndo(Plan plan, Host host, Journal journal, Gpus gpus) throws IOException {
        var head = new HeadSetup(host, settings.ownName(), journal, Service.gate(configFile.path()));
        if (head.hasTraces()) {
            head.planUndo(plan);
        }
        var node = new NodeSetup(host, settings, journal);
        if (node.hasTraces()) {
            node.planUndo(plan);
        }
        Service daemon = Service.daemon(configFile.path(), settings.runDir);
        daemon.planStop(plan);
        if (daemon.isRunning() || !Disk.list(settings.runDir.resolve("modes")).isEmpty()) {
            plan.add("put the GPUs' compute modes back", () -> {
                try {
                    gpus.restoreModes();
                } catch (Failure e) {
                    plan.advise("the compute modes stay as they are until the next boot: " + e.getMessage());
                }
            });
        }
        new StoredSettings(configFile, journal).planUndo(plan);
        plan.quietly(journal::delete);
    }
}
