package org.gpulease.admin.setup;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.gpulease.admin.plugins.BatchPlugins;
import org.gpulease.api.Failure;
import org.gpulease.api.config.Tool;
import org.gpulease.batch.Disk;
import org.gpulease.batch.plugin.BatchPlugin;
import org.gpulease.batch.setup.BatchSetup;
import org.gpulease.batch.setup.Journal;
import org.gpulease.batch.setup.SetupPlan;
import org.gpulease.batch.setup.SetupRun;
import org.gpulease.batch.setup.StoredSettings;
import org.gpulease.batch.setup.SystemService;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** gpuleased setup. */
@Command(
        name = "setup",
        modelTransformer = Setup.PluginOptions.class,
        description = {
            "Connects gpulease to each batch system of this host, while jobs run. Run it as root on each GPU node and,"
                    + " under Torque, then on the head. Under Slurm, run it on all nodes and the controller.",
            "On a node it chains gpulease's hooks with your own, has the batch system reread its configuration,"
                    + " adds a line to the PAM files of sshd and rshd, and starts gpuleased. On Torque's head it sets the GPU counts and the property of the nodes that are"
                    + " set up, adds operators, and under Maui starts the gate.",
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

    private final List<BatchPlugin> plugins = BatchPlugins.all();

    /** Public for picocli. */
    public static final class PluginOptions implements IModelTransformer {
        @Override
        public CommandSpec transform(CommandSpec setup) {
            ((Setup) setup.userObject())
                    .plugins.stream()
                            .flatMap(plugin -> plugin.setupOptions().stream())
                            .forEach(options -> setup.addMixin(
                                    options.getClass().getName(), CommandSpec.forAnnotatedObject(options)));
            return setup;
        }
    }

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
                throw new Failure("another gpuleased setup is running here; wait for it to end");
            }
            work(gpus);
        }
        return 0;
    }

    private static void requireWritable(Path dir) {
        if (!Files.exists(dir)) {
            requireWritable(requireNonNull(dir.getParent()));
        } else if (!Files.isWritable(dir)) {
            throw Failure.notAllowed("cannot write in " + dir + "; run setup as root");
        }
    }

    private void work(Gpus gpus) throws IOException {
        var journal = new Journal(settings.stateDir.toAbsolutePath());
        var run = new SetupRun(
                settings,
                configFile.path(),
                journal,
                new StoredSettings(configFile, journal),
                SystemService.daemon(configFile.path(), settings.runDir),
                gpus);
        List<BatchSetup> systems =
                plugins.stream().map(plugin -> plugin.setup(run)).toList();
        var plan = new SetupPlan();
        if (undo) {
            planUndo(plan, run, systems);
        } else {
            planSetup(plan, run, systems);
        }
        if (plan.isEmpty()) {
            SetupPlan.say(undo ? "Nothing is set up here." : "Nothing needs to change.");
        } else if (dryRun) {
            plan.show();
            SetupPlan.say("That was a dry run: nothing has changed.");
        }
        if (!dryRun && (undo || !plan.isEmpty())) {
            plan.carryOut();
        }
        if (!dryRun && !plan.isEmpty()) {
            SetupPlan.say(
                    undo
                            ? "Undone."
                            : "Done. 'gpuleased doctor' checks the result, and 'gpuleased setup --undo' takes it back.");
        }
        plan.showAdvice();
    }

    private void planSetup(SetupPlan plan, SetupRun run, List<BatchSetup> systems) throws IOException {
        List<BatchSetup> here =
                systems.stream().filter(system -> !system.roles().isEmpty()).toList();
        boolean runsJobs = here.stream().anyMatch(BatchSetup::runsJobs);
        boolean isWorkstation = !runsJobs && hasGpus(run.gpus(), plan);
        introduce(here, isWorkstation);
        if (here.isEmpty() && !isWorkstation) {
            return;
        }
        Map<String, String> found = new TreeMap<>();
        here.forEach(system -> found.putAll(system.foundSettings()));
        run.stored().plan(plan, found, settingsGiven());
        boolean settingsChanged = !plan.isEmpty();
        if (isWorkstation) {
            run.daemon().planCurrent(plan, settingsChanged);
        }
        for (BatchSetup system : here) {
            system.plan(plan, settingsChanged);
        }
        if (runsJobs) {
            new LoginHookSetup(run).plan(plan);
        }
    }

    /** Off the nodes, a driver that does not work is no reason to stop. */
    private static boolean hasGpus(Gpus gpus, SetupPlan plan) {
        try {
            return !gpus.read().isEmpty();
        } catch (Failure e) {
            plan.advise("gpuleased is not started here: " + e.getMessage());
            return false;
        }
    }

    private void introduce(List<BatchSetup> here, boolean isWorkstation) {
        List<String> roles =
                here.stream().flatMap(system -> system.roles().stream()).toList();
        String otherwise =
                isWorkstation ? "a host with GPUs and no batch system" : "a login host, which needs only the commands";
        SetupPlan.say("This is " + (roles.isEmpty() ? otherwise : String.join(" and ", roles)) + ".");
        if (here.stream().anyMatch(BatchSetup::runsJobs)) {
            SetupPlan.say(
                    switch (settings.unrequestedJobs) {
                        case HIDE ->
                            "New jobs that ask for no GPU will see none here; Torque's can then call gpu-free. If some of yours"
                                    + " use GPUs without asking, give --unrequested-jobs leave or, for Torque, --implied-gpus.";
                        case LEAVE -> "Jobs that ask for no GPU will go on seeing all GPUs here, leased or not.";
                        case FORBID -> "New jobs that ask for no GPU will see none here, and cannot lease any.";
                    });
        }
    }

    private void planUndo(SetupPlan plan, SetupRun run, List<BatchSetup> systems) throws IOException {
        new LoginHookSetup(run).planUndo(plan);
        for (BatchSetup system : systems) {
            system.planUndo(plan);
        }
        SystemService daemon = run.daemon();
        daemon.planStop(plan);
        if (daemon.isRunning() || !Disk.list(settings.runDir.resolve("modes")).isEmpty()) {
            plan.add("put the GPUs' compute modes back", () -> {
                try {
                    run.gpus().restoreModes();
                } catch (Failure e) {
                    plan.advise("the compute modes stay as they are until the next boot: " + e.getMessage());
                }
            });
        }
        run.stored().planUndo(plan);
        plan.quietly(run.journal()::delete);
    }
}
