package org.gpulease.slurm.doctor;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.ScriptChain;
import org.gpulease.batch.doctor.BatchChecks;
import org.gpulease.batch.doctor.Check;
import org.gpulease.batch.doctor.DoctorRun;
import org.gpulease.batch.doctor.FileMode;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.batch.doctor.Member;
import org.gpulease.lease.Gpu;
import org.gpulease.slurm.site.Glob;
import org.gpulease.slurm.site.NodeGres;
import org.gpulease.slurm.site.SlurmCommands;
import org.gpulease.slurm.site.SlurmConf;
import org.gpulease.slurm.site.SlurmHook;
import org.gpulease.slurm.site.SlurmHost;

/** Slurm's part in doctor. */
public final class SlurmChecks implements BatchChecks {
    private static final Finding HUNG = Finding.fail("Slurm's controller does not answer", "scontrol ping");
    private static final String SETUP = "gpuleased setup";
    private static final String GENERATE = "gpuleased generate slurm-gres";

    private final SlurmHost host;
    private final Path offMarker;

    public SlurmChecks(Settings settings) {
        host = new SlurmHost(settings);
        offMarker = SlurmHook.offMarker(settings);
    }

    @Override
    public boolean runsJobs() {
        return host.isNode();
    }

    @Override
    public List<String> roles() {
        return host.roles();
    }

    @Override
    public boolean isSetUp() {
        try {
            return host.isNode()
                    && !Files.exists(offMarker)
                    && host.conf().gres().isPresent()
                    && host.conf().namesOurProlog();
        } catch (Failure unreadable) {
            return false;
        }
    }

    @Override
    public Report begin(DoctorRun shared) {
        CompletableFuture<List<Member>> nodes =
                shared.begin(() -> host.commands().nodes());
        Supplier<List<Member>> members = () -> DoctorRun.ifAny(nodes).orElse(List.of());
        BooleanSupplier servesJobs = () -> host.isNode() && shared.needsDaemon();
        List<Check> checks = List.of(
                new Check("slurm", () -> List.of(membership(nodes.join())), HUNG),
                new Check("hooks", this::hooks).onlyIf(host::isNode),
                new Check(
                                "gres",
                                () -> shared.gpus()
                                        .map(gpus -> gres(host.conf(), gpus))
                                        .orElse(List.of()))
                        .onlyIf(servesJobs));
        // Peers carry only a change of mode to a job's other nodes.
        return new Report(
                checks,
                members,
                () -> servesJobs.getAsBoolean()
                        && members.get().stream().filter(Member::hasGpus).count() > 1);
    }

    private Finding membership(List<Member> nodes) {
        if (!host.isNode()) {
            return Finding.ok("slurmctld answers, and lists " + Text.count(nodes.size(), "node"));
        }
        String name = host.conf().node();
        SlurmCommands.NodeState node = host.commands().node(name);
        if (!node.has("DRAIN") && !node.has("DOWN")) {
            return Finding.ok("slurmctld answers, and has this node in service");
        }
        return Finding.warn(
                "Slurm has this node as " + node.state() + ": " + node.reason(),
                node.reason().startsWith(SlurmCommands.OUR_REASON)
                        ? "gpulease status"
                        : "scontrol update NodeName=" + Finding.word(name) + " State=RESUME");
    }

    private List<Finding> hooks() throws IOException {
        SlurmConf conf = host.conf();
        List<Finding> faults = new ArrayList<>();
        if (Files.exists(offMarker) && conf.gres().isPresent()) {
            faults.add(Finding.fail("setup --undo has turned gpulease's hooks off on this node", SETUP));
        }
        for (SlurmHook hook : SlurmHook.values()) {
            hook.repetition(conf)
                    .map(Finding::fail)
                    .ifPresent(fault -> faults.add(Finding.warn(fault.text(), fault.remedy())));
            Optional<String> named =
                    hook.named(conf).stream().filter(hook::reaches).findFirst();
            if (named.isPresent()) {
                for (Path file : Glob.matching(Path.of(named.get()))) {
                    fault(hook, file).ifPresent(faults::add);
                }
            } else if (conf.gres().isPresent()) {
                faults.add(Finding.fail("slurm.conf does not name gpulease's " + hook, SETUP));
            }
        }
        return Finding.orOk(
                faults,
                conf.gres().isPresent()
                        ? "the Prolog, Epilog and TaskProlog reach gpulease"
                        : "a node without GPUs needs none of gpulease's");
    }

    private static Optional<Finding> fault(SlurmHook hook, Path file) throws IOException {
        if (!Files.exists(file)) {
            return Optional.of(
                    Finding.fail("the " + hook + ", " + file + ", is missing, which fails every job", SETUP));
        } else if (!FileMode.of(file).hasAll(hook == SlurmHook.TASK_PROLOG ? 0555 : 0500)) {
            return Optional.of(Finding.fail("Slurm cannot run " + file, "chmod 755 " + Finding.word(file)));
        } else if (hook.isWrapper(file.toString()) && !ScriptChain.reaches(file, hook.ours())) {
            return Optional.of(Finding.fail(file + " does not run " + hook.ours(), SETUP));
        }
        return Optional.empty();
    }

    static List<Finding> gres(SlurmConf conf, List<Gpu> installed) {
        if (conf.gres().isEmpty()) {
            return installed.isEmpty()
                    ? List.of()
                    : List.of(Finding.warn(
                            "slurm.conf gives " + conf.node() + " no GPU, and it has " + installed.size(), GENERATE));
        }
        NodeGres gres = conf.gres().get();
        Optional<String> unsupported = gres.unsupported(installed);
        if (unsupported.isPresent()) {
            return List.of(Finding.warn(
                    "the hooks leave this node's GPUs to Slurm alone, since " + unsupported.get(), GENERATE));
        }
        long found = gres.inSlurmsOrder(installed).stream()
                .filter(Optional::isPresent)
                .count();
        if (found < gres.count()) {
            return List.of(Finding.fail(
                    "Slurm has %s here, and %d of gres.conf's are the driver's"
                            .formatted(Text.gpus(gres.count()), found),
                    GENERATE));
        } else if (found < installed.size()) {
            return List.of(
                    Finding.warn("Slurm has " + found + " of this node's " + Text.gpus(installed.size()), GENERATE));
        }
        return List.of(Finding.ok("Slurm has the driver's " + Text.gpus(gres.count())
                + (gres.numbersAsNvml(installed) ? "" : ", in an order of its own that the hooks translate")
                + (conf.constrainsDevices() ? ", and keeps jobs to their own" : "")));
    }
}
