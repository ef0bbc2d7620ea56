package org.gpulease.slurm.setup;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.JobVariables;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Disk;
import org.gpulease.batch.Installation;
import org.gpulease.batch.Polling;
import org.gpulease.batch.RunningProgram;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.batch.setup.BatchSetup;
import org.gpulease.batch.setup.MarkedFile;
import org.gpulease.batch.setup.SetupPlan;
import org.gpulease.batch.setup.SetupRun;
import org.gpulease.batch.setup.SignedScript;
import org.gpulease.lease.Gpu;
import org.gpulease.slurm.site.ConfLines;
import org.gpulease.slurm.site.SlurmCommands;
import org.gpulease.slurm.site.SlurmConf;
import org.gpulease.slurm.site.SlurmHook;
import org.gpulease.slurm.site.SlurmHost;

/** Slurm's part in set-up. It makes the same change on every host, since Slurm wants all to have one slurm.conf. */
public final class SlurmSetup implements BatchSetup {
    private static final String WRAPPERS = "slurm.wrappers";
    private static final String EDITED = "slurm.edited.";
    private static final String UNREAD = "slurm.unread";
    private static final Path USUAL_DIR = Path.of("/etc/slurm");

    /** slurmd does not say when it has read its configuration again. */
    private static final Duration REREADING = Duration.ofSeconds(3);

    private final SetupRun run;
    private final SlurmHost host;

    public SlurmSetup(SetupRun run) {
        this.run = run;
        host = new SlurmHost(run.settings());
    }

    @Override
    public List<String> roles() {
        return host.roles();
    }

    @Override
    public boolean runsJobs() {
        return host.isNode() && host.conf().gres().isPresent();
    }

    @Override
    public Map<String, String> foundSettings() {
        Map<String, String> values = new TreeMap<>();
        if (runsJobs()) {
            values.put("--slurm-conf", host.conf().file().toString());
            host.unusualBin().ifPresent(bin -> values.put("--slurm-bin", bin.toString()));
            host.givenName().ifPresent(name -> values.put("--node-name", name));
        }
        return values;
    }

    @Override
    public void plan(SetupPlan plan, boolean settingsChanged) throws IOException {
        SlurmConf sites = siteConf();
        for (SlurmHook hook : SlurmHook.values()) {
            hook.repetition(sites).ifPresent(fault -> {
                throw new Failure(fault);
            });
        }
        boolean configless = sites.lines().all("slurmctldparameters").stream()
                .anyMatch(text -> text.toLowerCase(Locale.ROOT).contains("enable_configless"));
        Path dir = configless ? USUAL_DIR : sites.file().resolveSibling(".").normalize();
        if (runsJobs()) {
            Installation.requireOpenToUsers(SlurmHook.TASK_PROLOG.ours().resolveSibling("."));
        }
        if (run.settings().unrequestedJobs == Settings.UnrequestedJobs.LEAVE) {
            // The hooks come before the daemon, which would write it.
            plan.quietly(() -> Files.writeString(JobVariables.leaveAloneMarker(run.settings().runDir), ""));
        }
        // The admin may have named ours by hand, or call it from a script.
        List<SlurmHook> hooks = Stream.of(SlurmHook.values())
                .filter(hook -> hook.named(sites).stream().noneMatch(hook::reaches))
                .toList();
        for (SlurmHook hook : hooks) {
            planWrapper(plan, hook, hook.named(sites).stream().findFirst(), dir);
        }
        Path off = SlurmHook.offMarker(run.settings());
        if (Files.exists(off)) {
            plan.add("turn gpulease's hooks on again", () -> Files.delete(off));
        }
        List<String> lines = hooks.stream().map(hook -> hook.line(dir)).toList();
        if (configless && !hooks.isEmpty()) {
            plan.advise(
                    "the controller hands out slurm.conf, and a node that lacks its Prolog is drained. Once setup has run on every node, with GPUs or not, put these in the place of your own hooks' lines, and run 'scontrol reconfigure': "
                            + String.join(" ", lines));
        } else if (!hooks.isEmpty()) {
            planLines(plan, sites, hooks, lines);
        }
        if (runsJobs() && !run.journal().has(WRAPPERS) && !hooks.isEmpty() && isTranslated(sites)) {
            plan.advise(
                    "Slurm's numbers for this node's GPUs are not CUDA's, so a job that is running may be on another GPU than Slurm chose. It keeps that GPU, and gpulease will drain the node until it has ended");
        }
        if (runsJobs()) {
            // Last, since the hooks work without it, and it takes over the jobs that began before them.
            run.daemon().planCurrent(plan, settingsChanged);
        } else if (host.isNode()) {
            plan.advise(
                    "slurm.conf gives this node no GPU; if it has some, see 'gpuleased generate slurm-gres', and run setup again");
        }
    }

    private boolean isTranslated(SlurmConf conf) {
        try {
            List<Gpu> installed = run.gpus().inventory().leasable();
            return !conf.constrainsDevices()
                    && conf.gres()
                            .filter(gres -> gres.unsupported(installed).isEmpty() && !gres.numbersAsNvml(installed))
                            .isPresent();
        } catch (Failure driverDown) {
            return false;
        }
    }

    /** The configuration as it would be had set-up never run. */
    private SlurmConf siteConf() {
        return host.conf(file -> new MarkedFile(file, run.journal()).siteText());
    }

    private void planWrapper(SetupPlan plan, SlurmHook hook, Optional<String> sites, Path dir) throws IOException {
        Path wrapper = hook.wrapper(dir);
        if (Disk.exists(wrapper) && (!SignedScript.isOurs(wrapper) || SignedScript.isEdited(wrapper))) {
            throw new Failure(wrapper + " is not as setup wrote it; move it away, and run this again");
        }
        plan.quietly(() -> {
            run.journal().note(WRAPPERS, dir.toString());
            Files.createDirectories(dir);
        });
        SignedScript.plan(
                plan,
                "write the " + hook
                        + sites.map(own -> ", which also runs " + own).orElse(""),
                wrapper,
                hook.script(sites, run.settings()));
    }

    private void planLines(SetupPlan plan, SlurmConf sites, List<SlurmHook> hooks, List<String> lines)
            throws IOException {
        Set<String> keys = hooks.stream().map(SlurmHook::lowerKey).collect(toSet());
        Set<Path> files = new LinkedHashSet<>(List.of(sites.file()));
        for (ConfLines.ConfLine line : sites.lines().lines()) {
            if (!Collections.disjoint(line.values().keySet(), keys)) {
                if (line.isContinued() || !keys.containsAll(line.values().keySet())) {
                    throw new Failure(line.file()
                            + " has a hook on a continued line, or beside another setting; give it a line of its own");
                }
                files.add(line.file());
            }
        }
        var edits = new SetupPlan();
        for (Path path : files) {
            var file = new MarkedFile(path, run.journal());
            boolean isMain = path.equals(sites.file());
            edits.quietly(() -> run.journal().note(EDITED + path));
            file.planEdit(
                    edits,
                    isMain ? "name the hooks in " + path : "turn the hooks' lines off in " + path,
                    file.with(
                            isMain ? lines : List.of(),
                            line -> !Collections.disjoint(ConfLines.pairs(line).keySet(), keys)));
        }
        if (!edits.isEmpty()) {
            plan.advise(
                    "run setup on the controller and every other node too, so that all have the same slurm.conf. If you copy that instead, copy the three gpulease-* scripts beside it first: a node that lacks its Prolog is drained");
        }
        // Another host's set-up may have made the edits, in a file that is shared or was copied.
        planRereading(plan, edits, !run.journal().has(EDITED + sites.file()));
    }

    private void planRereading(SetupPlan plan, SetupPlan edits, boolean evenUnedited) {
        if (edits.isEmpty() && !evenUnedited && !run.journal().has(UNREAD)) {
            plan.append(edits);
            return;
        }
        plan.quietly(() -> run.journal().note(UNREAD));
        plan.append(edits);
        for (RunningProgram daemon : host.daemons()) {
            plan.add(
                    "have " + daemon.executable().getFileName() + " read its configuration again",
                    () -> hangUp(daemon));
        }
        plan.quietly(() -> run.journal().drop(UNREAD));
    }

    private static void hangUp(RunningProgram daemon) throws IOException {
        daemon.hangUp("run this again as root");
        Polling.await(REREADING, () -> false);
    }

    @Override
    public void planUndo(SetupPlan plan) throws IOException {
        Optional<SlurmConf> sites = host.file().filter(Files::exists).map(file -> siteConf());
        sites.ifPresent(SlurmSetup::requireNotByHand);
        List<String> named = sites.stream()
                .flatMap(conf -> Stream.of(SlurmHook.values()).flatMap(hook -> hook.named(conf).stream()))
                .toList();
        boolean linesStay = planRestoring(plan);
        Optional<Path> dir = run.journal().get(WRAPPERS).map(Path::of).filter(Files::isDirectory);
        if (dir.isPresent()) {
            planDeleting(plan, dir.get(), linesStay || Disk.isShared(dir.get()), named);
        }
        if (sites.isPresent() && runsJobs() && (dir.isPresent() || run.daemon().isRunning())) {
            // It would drain the node again.
            run.daemon().planStop(plan);
            String node = sites.get().node();
            plan.add("lift gpulease's drain of " + node + " in Slurm, if there is one", () -> liftDrain(plan, node));
        }
    }

    private void liftDrain(SetupPlan plan, String node) {
        try {
            SlurmCommands slurm = host.commands();
            SlurmCommands.NodeState state = slurm.node(node);
            if (state.isDrainedByUs()) {
                slurm.undrain(node);
                plan.advise("Slurm gives out all of this node's GPUs again. It was drained for " + state.reason());
            }
        } catch (Failure unanswered) {
            plan.advise(
                    "Slurm did not answer; if 'sinfo -R' shows this node as drained by gpulease, run: scontrol update NodeName="
                            + Finding.word(node) + " State=UNDRAIN");
        }
    }

    /** Returns true if our lines must stay because other hosts may read one of the files. Then none is changed. */
    private boolean planRestoring(SetupPlan plan) throws IOException {
        List<MarkedFile> files = run.journal().under(EDITED).keySet().stream()
                .map(path -> new MarkedFile(Path.of(path), run.journal()))
                .toList();
        var edits = new SetupPlan();
        boolean isShared = false;
        for (MarkedFile file : files) {
            file.planRestoring(edits);
            isShared |= Disk.isShared(file.path());
        }
        if (isShared && !edits.isEmpty()) {
            plan.advise("gpulease's lines stay in slurm.conf, which other hosts may share. Once all are undone, run: "
                    + files.stream().map(MarkedFile::restoringCommand).collect(joining("; "))
                    + "; scontrol reconfigure");
            return true;
        }
        planRereading(plan, edits, false);
        return false;
    }

    /** Unlike a wrapper, such a hook would fail once gpulease is gone, and drain the node. */
    private static void requireNotByHand(SlurmConf sites) {
        for (SlurmHook hook : SlurmHook.values()) {
            for (String name : hook.named(sites)) {
                if (!hook.isWrapper(name) && hook.reaches(name)) {
                    throw new Failure(
                            "your own %s=%s runs %s; take that out, run 'scontrol reconfigure', and run this again"
                                    .formatted(hook, name, hook.ours()));
                }
            }
        }
    }

    private void planDeleting(SetupPlan plan, Path dir, boolean isShared, List<String> named) throws IOException {
        boolean someStay = false;
        for (SlurmHook hook : SlurmHook.values()) {
            Path wrapper = hook.wrapper(dir);
            if (SignedScript.isOurs(wrapper)
                    && (isShared || named.contains(wrapper.toString()) || SignedScript.isEdited(wrapper))) {
                someStay = true;
                plan.advise(
                        wrapper
                                + " stays, since Slurm may still run it; delete it once no slurm.conf names it and 'scontrol reconfigure' has run");
            } else if (SignedScript.isOurs(wrapper)) {
                plan.add("delete " + wrapper, () -> Files.delete(wrapper));
            }
        }
        if (someStay) {
            plan.add(
                    "have the scripts in " + dir + " run only your own hooks on this host",
                    () -> Disk.create(SlurmHook.offMarker(run.settings()), "", "rw-r--r--"));
        }
        plan.quietly(() -> Disk.dropDraft(SlurmHook.PROLOG.wrapper(dir)));
    }
}
