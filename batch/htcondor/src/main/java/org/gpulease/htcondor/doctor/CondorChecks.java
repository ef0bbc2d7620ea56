package org.gpulease.htcondor.doctor;

import static org.gpulease.batch.doctor.DoctorRun.ifAny;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Disk;
import org.gpulease.batch.Installation;
import org.gpulease.batch.doctor.BatchChecks;
import org.gpulease.batch.doctor.Check;
import org.gpulease.batch.doctor.DoctorRun;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.batch.doctor.Member;
import org.gpulease.htcondor.hooks.HtCondor;
import org.gpulease.htcondor.setup.CondorFiles;
import org.gpulease.htcondor.site.Condor;
import org.gpulease.htcondor.site.CondorConfig;

/** HTCondor's part in doctor. */
public final class CondorChecks implements BatchChecks {
    private static final String SETUP = "gpuleased setup";
    private static final Finding HUNG_COLLECTOR =
            Finding.fail("HTCondor's collector does not answer", "on the central manager: systemctl restart condor");

    private final Settings settings;
    private final Path gpuleaseConfig;
    private final Condor condor = new Condor();
    private final Optional<CondorConfig> node = condor.config().filter(CondorConfig::runsJobs);

    public CondorChecks(Settings settings, Path gpuleaseConfig) {
        this.settings = settings;
        this.gpuleaseConfig = gpuleaseConfig;
    }

    @Override
    public boolean runsJobs() {
        return node.isPresent();
    }

    @Override
    public List<String> roles() {
        return runsJobs() || condor.isRunning()
                ? List.of(runsJobs() ? "an HTCondor node" : "a host of an HTCondor pool")
                : List.of();
    }

    @Override
    public boolean isSetUp() {
        return runsJobs() && Files.exists(HtCondor.marker(settings));
    }

    @Override
    public Report begin(DoctorRun shared) {
        CompletableFuture<List<String>> machines = shared.begin(condor::gpuMachines);
        List<Check> checks = new ArrayList<>();
        checks.add(new Check(
                "htcondor",
                () -> List.of(Finding.ok("the collector answers, and has GPUs on "
                        + machines.join().size() + " of its machines")),
                HUNG_COLLECTOR));
        node.stream()
                .flatMap(site -> Stream.of(
                        new Check("startd", () -> startd(site, ifAny(machines)), HUNG_COLLECTOR),
                        new Check("inventory", () -> inventory(site)),
                        new Check("hooks", () -> hooks(site))))
                .forEach(check -> checks.add(check.onlyIf(shared::needsDaemon)));
        return new Report(
                checks,
                () -> ifAny(machines).orElse(List.of()).stream()
                        .map(name -> new Member(Condor.NAME, name, true, true))
                        .toList(),
                () -> false);
    }

    private static List<Finding> startd(CondorConfig site, Optional<List<String>> machines) {
        if (Condor.startd().isEmpty()) {
            return List.of(Finding.fail(
                    "condor_startd is not running", "systemctl start condor  # if it stops again, read its StartLog"));
        }
        String name = site.value("FULL_HOSTNAME").orElse("");
        return machines.stream()
                .map(names -> names.stream().anyMatch(name::equalsIgnoreCase)
                        ? Finding.ok("condor_startd offers GPUs")
                        : Finding.fail("the collector knows of no GPU on " + name, "condor_restart -peaceful -startd"))
                .toList();
    }

    private List<Finding> inventory(CondorConfig site) {
        List<Finding> faults = new ArrayList<>();
        site.inventoryFault().map(Finding::fail).ifPresent(faults::add);
        site.valueFor("STARTD", CondorConfig.OFFLINE)
                .ifPresent(ids -> faults.add(Finding.warn(
                        CondorConfig.OFFLINE + " is set, and can hide gpulease's drains from HTCondor",
                        "gpulease drain GPU  # for each of " + ids + ", and remove that line")));
        if (site.hidesGpus() && (settings.lendGpus || settings.unrequestedJobs == Settings.UnrequestedJobs.LEAVE)) {
            faults.add(Finding.warn(
                    "HTCondor hides all GPUs from a job that asks for none, whatever lend-gpus and unrequested-jobs say",
                    "if such jobs are to use GPUs, set STARTER_HIDE_GPU_DEVICES = false, and run condor_reconfig"));
        }
        return Finding.orOk(faults, "nothing in HTCondor's list of GPUs upsets leases");
    }

    private List<Finding> hooks(CondorConfig site) throws IOException {
        if (!isSetUp()) {
            return List.of(Finding.fail("HTCondor's jobs do not go through gpulease", SETUP));
        }
        var files = new CondorFiles(site, gpuleaseConfig, settings);
        List<Finding> faults = new ArrayList<>();
        for (CondorFiles.Link link : files.links()) {
            Optional<String> fault = files.fault(link);
            if (fault.isPresent()) {
                faults.add(Finding.fail(fault.get()));
            } else if (site.value("STARTER." + link.setting()).isEmpty()) {
                faults.add(Finding.fail(link.setting() + " does not lead to gpulease's", SETUP));
            } else if (!Disk.read(link.script()).equals(files.script(link)) || !Files.isExecutable(link.script())) {
                faults.add(Finding.fail(
                        link.script() + " is missing, edited, or older than your " + link.setting() + " or settings",
                        SETUP));
            }
        }
        if (faults.isEmpty() && !Disk.read(files.config()).equals(files.configText())) {
            faults.add(
                    Finding.fail(files.config() + " is edited, or older than your hook keyword or inventory", SETUP));
        }
        if (faults.isEmpty()) {
            Installation.requireOpenToUsers(CondorFiles.libexec());
            Installation.requireOpenToUsers(CondorFiles.dir(gpuleaseConfig));
        }
        return Finding.orOk(faults, "the starter runs gpulease's hooks and job wrapper");
    }
}
