package org.gpulease.htcondor.setup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.gpulease.api.Failure;
import org.gpulease.batch.Disk;
import org.gpulease.batch.Installation;
import org.gpulease.batch.RunningProgram;
import org.gpulease.batch.setup.BatchSetup;
import org.gpulease.batch.setup.SetupPlan;
import org.gpulease.batch.setup.SetupRun;
import org.gpulease.batch.setup.SignedScript;
import org.gpulease.htcondor.hooks.HtCondor;
import org.gpulease.htcondor.hooks.OfflineGpus;
import org.gpulease.htcondor.site.Condor;
import org.gpulease.htcondor.site.CondorConfig;
import org.gpulease.lease.Inventory;

/** HTCondor's part in set-up. Each starter reads the configuration anew, so the next job goes by it. */
public final class CondorSetup implements BatchSetup {
    private static final String DROP_IN = "htcondor.drop-in";

    /** From before the first change until the daemon and the startd have read them all. */
    private static final String UNFINISHED = "htcondor.unfinished";

    private final SetupRun run;
    private final Path dir;
    private final Path marker;
    private Optional<CondorConfig> site = Optional.empty();
    private Optional<Inventory> gpus = Optional.empty();
    private boolean looked;

    public CondorSetup(SetupRun run) {
        this.run = run;
        dir = CondorFiles.dir(run.config());
        marker = HtCondor.marker(run.settings());
    }

    /** Undoing asks neither HTCondor nor the driver, so it works when they do not. */
    private void look() {
        if (!looked) {
            site = new Condor().config().filter(CondorConfig::runsJobs);
            gpus = site.map(config -> run.gpus().inventory())
                    .filter(found -> !found.leasable().isEmpty());
            looked = true;
        }
    }

    @Override
    public List<String> roles() {
        look();
        return site.stream()
                .map(config -> runsJobs() ? "an HTCondor node" : "an HTCondor node without GPUs")
                .toList();
    }

    @Override
    public boolean runsJobs() {
        look();
        return gpus.isPresent();
    }

    @Override
    public void plan(SetupPlan plan, boolean settingsChanged) throws IOException {
        if (site.isEmpty() || gpus.isEmpty()) {
            return;
        }
        var files = new CondorFiles(site.get(), run.config(), run.settings());
        refuseIf(site.get().inventoryFault());
        for (CondorFiles.Link link : files.links()) {
            refuseIf(files.fault(link));
        }
        Installation.requireOpenToUsers(CondorFiles.libexec());
        SetupPlan changes = planFiles(files, gpus.get());
        if (changes.isEmpty() && !run.journal().has(UNFINISHED)) {
            run.daemon().planCurrent(plan, settingsChanged);
            return;
        }
        plan.quietly(() -> run.journal().note(UNFINISHED));
        plan.append(changes);
        planReconfigure(plan);
        if (!Files.exists(marker) || run.journal().has(UNFINISHED)) {
            // It looks for HTCondor's running jobs as it starts. The hooks do no harm before that.
            run.daemon().planAnew(plan);
        } else {
            run.daemon().planCurrent(plan, settingsChanged);
        }
        plan.quietly(() -> run.journal().drop(UNFINISHED));
        if (!files.hasOurInventory()) {
            plan.advise("HTCondor goes on finding its GPUs as you have set it to; see 'gpuleased generate --help' for"
                    + " gpulease's inventory");
        } else if (!Files.exists(files.inventory())
                && site.get().value(CondorConfig.INVENTORY).isEmpty()) {
            plan.advise("the startd reads gpulease's inventory when it next starts: condor_restart -peaceful -startd");
        }
    }

    private static void refuseIf(Optional<String> fault) {
        if (fault.isPresent()) {
            throw new Failure(fault.get());
        }
    }

    /** Each file comes after those that it names. */
    private SetupPlan planFiles(CondorFiles files, Inventory found) throws IOException {
        var plan = new SetupPlan();
        Path dropIn = files.dropIn();
        if (!Files.exists(dir)) {
            plan.add("make " + dir, () -> {
                run.stored().makeDir();
                Files.createDirectory(dir);
            });
        }
        plan.quietly(() -> Installation.requireOpenToUsers(dir));
        for (CondorFiles.Link link : files.links()) {
            SignedScript.plan(
                    plan,
                    "write a " + link.setting() + " that runs gpulease's"
                            + link.sites().map(own -> " and then " + own).orElse(""),
                    link.script(),
                    files.script(link));
        }
        if (files.hasOurInventory()) {
            plan.write(
                    "keep the list of GPUs, for a start at which the driver fails",
                    files.keptInventory(),
                    String.join("\n", InventoryAd.of(found)) + "\n");
            SignedScript.plan(plan, "write the startd's inventory program", files.inventory(), files.inventoryScript());
        }
        plan.write("write HTCondor's settings", files.config(), files.configText());
        plan.quietly(() -> run.journal().note(DROP_IN, dropIn.toString()));
        plan.write("have HTCondor read them", dropIn, files.dropInText());
        plan.write("tell gpuleased that HTCondor hands out this node's GPUs", marker, "GPULEASE_FORMAT=1\n");
        return plan;
    }

    private static void planReconfigure(SetupPlan plan) {
        Condor.startd()
                .ifPresent(startd -> plan.add(
                        "have condor_startd read its configuration (SIGHUP)", () -> Condor.reconfigure(startd)));
    }

    @Override
    public void planUndo(SetupPlan plan) throws IOException {
        Optional<Path> dropIn = run.journal().get(DROP_IN).map(Path::of);
        if (dropIn.isEmpty() && !Files.exists(dir) && !Files.exists(marker)) {
            return;
        }
        List<Path> files = new ArrayList<>(List.of(marker, dir.resolve("config")));
        if (dropIn.isPresent() && Disk.isShared(dropIn.get())) {
            plan.advise(dropIn.get()
                    + " stays, since other hosts may read it, and does nothing here; delete it once none has gpulease");
        } else {
            dropIn.ifPresent(files::add);
        }
        for (Path file : files) {
            plan.add(Files.exists(file) ? "delete " + file : "", () -> {
                Disk.dropDraft(file);
                Files.deleteIfExists(file);
            });
        }
        plan.quietly(() -> Files.deleteIfExists(OfflineGpus.file(run.settings().runDir)));
        planReconfigure(plan);
        plan.add("delete " + dir, () -> deleteScripts(plan));
    }

    /** A starter that runs has read the scripts' names, and holds a job whose hook is gone. */
    private void deleteScripts(SetupPlan plan) throws IOException {
        boolean inUse = RunningProgram.find("condor_starter").isPresent();
        for (Path file : Disk.list(dir)) {
            String name = String.valueOf(file.getFileName());
            if (inUse && name.matches("(job-wrapper|prepare-job|job-exit).*") && SignedScript.isOurs(file)) {
                Disk.create(file, CondorFiles.idle(Disk.read(file)), "rwxr-xr-x");
                plan.advise("running jobs may still need the scripts in " + dir + ", which now run only your own; once"
                        + " they have ended, run this again, or rm -r " + dir);
            } else if (SignedScript.isOurs(file) || name.equals("inventory.kept")) {
                Files.delete(file);
            }
        }
        Disk.dropDraft(dir.resolve("config"));
        Disk.deleteIfEmpty(dir);
    }
}
