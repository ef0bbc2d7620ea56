package org.gpulease.torque.setup;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.gpulease.api.EarlierJob;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.api.config.Settings;
import org.gpulease.api.config.Tool;
import org.gpulease.batch.Disk;
import org.gpulease.batch.Installation;
import org.gpulease.batch.setup.Journal;
import org.gpulease.batch.setup.MarkedFile;
import org.gpulease.batch.setup.SetupPlan;
import org.gpulease.batch.setup.SignedScript;
import org.gpulease.batch.setup.SystemService;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Reading;
import org.gpulease.torque.site.MomConfig;
import org.gpulease.torque.site.TorqueHost;
import org.gpulease.torque.site.TorqueVersion;

/** Sets up a host that runs jobs, and undoes that. After every step, pbs_mom can start jobs. */
final class NodeSetup {
    /** From before the first change until pbs_mom and the daemon have read them all. */
    private static final String UNFINISHED = "node.unfinished";

    /** Once this is noted, every job that starts here has been through the prologue. */
    private static final String LIVE = "node.live";

    private static final String NO_REPORT = "node.without-maui";

    private final TorqueHost host;
    private final Settings settings;
    private final Journal journal;
    private final MarkedFile config;
    private final MomHooks hooks;
    private final Path scriptDir;
    private final Path starter;
    private final Path capacity;

    NodeSetup(TorqueHost host, Settings settings, Journal journal) throws IOException {
        this.host = host;
        this.settings = settings;
        this.journal = journal;
        config = new MarkedFile(host.momConfigFile(), journal);
        hooks = new MomHooks(host.momPriv(), settings.stateDir);
        // Users must be able to run the starter, and mom_priv may be closed to them.
        scriptDir = host.torqueHome().resolve("gpulease");
        starter = scriptDir.resolve("job-starter");
        capacity = scriptDir.resolve("capacity");
    }

    /** @param plan has the changes to the settings, which the daemon must be made to read too */
    void plan(SetupPlan plan, SystemService daemon, Tool.Gpus gpus, boolean withoutMaui) throws IOException {
        Map<Gpu, Reading> found = gpus.read();
        Optional<Mom> mom = reachMom();
        boolean reports = !found.isEmpty() && !withoutMaui && !journal.has(NO_REPORT);
        SetupPlan files = planFiles(reports);
        String text = configText(plan, reports);
        if (plan.isEmpty()
                && files.isEmpty()
                && text.equals(config.text())
                && journal.has(LIVE)
                && !journal.has(UNFINISHED)) {
            daemon.planStart(plan);
            return;
        }
        plan.prepend(() -> {
            journal.note(UNFINISHED);
            if (withoutMaui) {
                journal.note(NO_REPORT);
            }
        });
        JobsBeforeSetup jobs = runningJobs(mom);
        List<EarlierJob> earlier = journal.has(LIVE) ? List.of() : jobs.unmarked(found);
        earlier.forEach(job -> plan.add(describe(job), () -> jobs.mark(List.of(job))));
        daemon.planStart(plan);
        plan.append(files);
        if (!journal.has(LIVE)) {
            // Those that started meanwhile.
            plan.quietly(() -> jobs.mark(jobs.unmarked(found)));
        }
        if (mom.isPresent()) {
            planReload(plan, mom.get(), text);
        } else {
            config.planEdit(plan, "edit " + config.path() + ", which pbs_mom reads when it starts", text);
        }
        plan.quietly(() -> journal.note(LIVE));
        daemon.planRestart(plan);
        plan.quietly(() -> journal.drop(UNFINISHED));
        if (reports && !host.isHead()) {
            plan.advise("run gpuleased setup on the head next, even if you have before, so that it counts this node's "
                    + Text.gpus(found.size()));
        }
    }

    private Optional<Mom> reachMom() throws IOException {
        return host.mom().isPresent() ? Optional.of(Mom.reach(host, host.mom().get())) : Optional.empty();
    }

    private void planReload(SetupPlan plan, Mom mom, String text) throws IOException {
        plan.add(
                "edit " + config.path() + ", and have pbs_mom read it (SIGHUP)",
                config.path(),
                config.text(),
                text,
                () -> mom.reload(config, text));
    }

    private static String describe(EarlierJob job) {
        return "leave running job " + job.id() + " alone"
                + (job.gpus().isEmpty()
                        ? ""
                        : ", and keep GPU "
                                + job.gpus().stream().map(String::valueOf).collect(joining(",")) + " for it");
    }

    private JobsBeforeSetup runningJobs(Optional<Mom> mom) throws IOException {
        List<String> names = Stream.of(
                        host.mom().flatMap(process -> process.option("-A")),
                        mom.flatMap(Mom::hostName),
                        Optional.of(settings.ownName()))
                .flatMap(Optional::stream)
                .toList();
        boolean byMinor = mom.flatMap(Mom::version)
                .or(() -> TorqueVersion.ask(host.torque()::run))
                .map(TorqueVersion::numbersGpusByMinor)
                .orElse(true);
        return new JobsBeforeSetup(host.momPriv(), settings.runDir, names, byMinor);
    }

    private SetupPlan planFiles(boolean reports) throws IOException {
        var site = new MomConfig(config.siteText());
        if (site.isOn(MomConfig.PRIVILEGED_STARTER)) {
            throw new Failure(
                    config.path() + " has " + MomConfig.PRIVILEGED_STARTER + ", under which gpulease's starter would"
                            + " run as root; turn it off, or have your own starter run ours once it is the user");
        }
        Optional<Path> own = siteStarter();
        if (own.isPresent()) {
            MomHooks.requireNotByHand(own.get());
        }
        Path ours = Installation.tree().resolve("libexec/torque");
        requireFitForJobs(ours);
        var scripts = new SpoolScripts(ours, settings.runDir);
        var plan = new SetupPlan();
        if (!Disk.exists(scriptDir)) {
            plan.add("make " + scriptDir, () -> Files.createDirectory(scriptDir));
        }
        SignedScript.plan(
                plan,
                "write a job starter that runs gpulease's"
                        + own.map(path -> " and then " + path).orElse(""),
                starter,
                scripts.starter(own));
        if (reports) {
            SignedScript.plan(plan, "write the script that reports this node's GPUs", capacity, scripts.capacity());
        }
        hooks.plan(plan, scripts, site.checksHookOwners());
        return plan;
    }

    /** Root runs the prologue from there, and every user the starter. */
    private void requireFitForJobs(Path ours) throws IOException {
        if (!Files.getOwner(ours).equals(Files.getOwner(host.momPriv()))) {
            throw new Failure(
                    ours + " belongs to " + Files.getOwner(ours) + ", and root would run it; install gpulease as root");
        }
        Installation.requireOpenToUsers(ours);
    }

    /** pbs_mom passes over a line that names no program. */
    private Optional<Path> siteStarter() throws IOException {
        return new MomConfig(config.siteText())
                .values(MomConfig.JOB_STARTER).stream()
                        .filter(value -> !value.isEmpty())
                        .map(value -> host.momPriv().resolve(value))
                        .filter(path -> Files.isExecutable(path) && !path.equals(starter))
                        .reduce((earlier, later) -> later);
    }

    private String configText(SetupPlan plan, boolean reports) throws IOException {
        List<String> lines = new ArrayList<>(List.of(MomConfig.JOB_STARTER + " " + SpoolScripts.plain(starter)));
        if (reports) {
            lines.add(MomConfig.CAPACITY + " !" + SpoolScripts.plain(capacity));
        }
        Predicate<String> clashes = line -> reports
                && Stream.of("size", MomConfig.CAPACITY)
                        .anyMatch(key -> MomConfig.valueIn(line, key).isPresent());
        String text = config.with(lines, clashes);
        for (String line : text.lines().toList()) {
            if (line.startsWith(MarkedFile.TURNED_OFF)) {
                plan.advise("the node's size= now counts GPUs, so this is turned off in " + config.path() + ": "
                        + line.substring(MarkedFile.TURNED_OFF.length()));
            }
            if (line.length() > MomConfig.LONGEST_LINE
                    && (line.startsWith(MarkedFile.TURNED_OFF) || line.endsWith(MarkedFile.OURS))) {
                throw new Failure("pbs_mom reads only %d characters of a line, and would get '%s'; shorten that path"
                        .formatted(MomConfig.LONGEST_LINE, line));
            }
        }
        if (Files.isSymbolicLink(config.path()) && Files.exists(config.path())) {
            plan.advise(config.path() + " is a link to " + config.path().toRealPath()
                    + "; any nodes that share that file must be set up, and undone, together");
        }
        return text;
    }

    boolean hasTraces() throws IOException {
        return journal.has(UNFINISHED)
                || journal.has(LIVE)
                || hooks.hasTraces()
                || Disk.exists(scriptDir)
                || config.hasOurLines();
    }

    /** The starter goes first, since a job that has it without the prologue would see no GPU. */
    void planUndo(SetupPlan plan) throws IOException {
        Optional<Path> own = siteStarter();
        plan.quietly(() -> {
            journal.note(UNFINISHED);
            journal.drop(LIVE);
        });
        if (Disk.exists(starter)) {
            SignedScript.plan(plan, "take gpulease out of the job starter", starter, SpoolScripts.idleStarter(own));
        }
        hooks.planUndo(plan);
        if (Disk.exists(capacity) && !host.isHead()) {
            plan.advise("if the head is still set up, Maui sends GPU jobs here until you run gpuleased setup there,"
                    + " which must be after this node's next status update");
        }
        Optional<Mom> mom = Optional.empty();
        try {
            mom = reachMom();
        } catch (Failure e) {
            plan.advise("pbs_mom was not told: " + e.getMessage());
        }
        if (mom.isPresent()) {
            planReload(plan, mom.get(), config.siteText());
            plan.quietly(config::tidy);
        } else {
            config.planRestoring(plan);
        }
        boolean forgets = host.mom().isEmpty()
                || (mom.isPresent()
                        && (own.isPresent()
                                || mom.get()
                                        .version()
                                        .filter(TorqueVersion::forgetsOnReload)
                                        .isPresent()));
        Optional<Mom> told = mom;
        plan.add("delete " + scriptDir + " and the place of your hooks", () -> deleteScripts(plan, told, forgets));
    }

    private void deleteScripts(SetupPlan plan, Optional<Mom> mom, boolean forgets) throws IOException {
        if (mom.isPresent() && !mom.get().awaitHooks()) {
            throw new Failure(
                    "a job is still in its prologue or epilogue, and may need " + starter + "; run this again soon");
        }
        hooks.deleteSiteDir(plan);
        Disk.dropDraft(starter);
        Files.deleteIfExists(capacity);
        if (forgets) {
            Files.deleteIfExists(starter);
        } else if (Disk.exists(starter)) {
            plan.advise("this pbs_mom keeps its job starter until it restarts, so one that does nothing is left;"
                    + " once you have restarted pbs_mom with -p, run rm -r " + scriptDir);
        }
        Disk.deleteIfEmpty(scriptDir);
    }
}
