package org.gpulease.slurm.hooks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Disk;
import org.gpulease.batch.FaultLog;
import org.gpulease.batch.Hooks;
import org.gpulease.lease.Gpu;
import org.gpulease.slurm.site.SlurmCommands;
import org.gpulease.slurm.site.SlurmConf;

/** The daemon's view of this node's Slurm. It reads the configuration again when a file of it has changed. */
final class LiveConf {

    private final Settings settings;
    private final Map<Path, Long> datesRead = new HashMap<>();
    private Optional<Path> file;
    private String host;
    private Optional<SlurmConf> conf = Optional.empty();
    private boolean callsOurHooks;
    private final FaultLog faults = new FaultLog("Slurm's configuration can be read again");
    private volatile boolean ownsGpus;

    LiveConf(Settings settings, String host) {
        this.settings = settings;
        this.host = host;
        file = SlurmConf.locate(settings);
        // Until its configuration can be read, a node that was set up is taken to be Slurm's.
        callsOurHooks = settings.slurmConf.isPresent();
        ownsGpus = callsOurHooks;
        conf();
    }

    /** Takes slurmd's word, from the Prolog, for where the configuration is and what this node is called. */
    synchronized void learn(Optional<Path> given, String node) {
        callsOurHooks = true;
        if (!host.equals(node) || (given.isPresent() && !given.equals(file))) {
            file = given.or(() -> file);
            host = node;
            conf = Optional.empty();
        }
    }

    /** Empty if there is none that can be read. May block. */
    synchronized Optional<SlurmConf> conf() {
        if (file.isPresent()
                && (conf.isEmpty()
                        || datesRead.entrySet().stream().anyMatch(read -> date(read.getKey()) != read.getValue()))) {
            read(file.get());
        }
        conf.ifPresent(known -> ownsGpus = known.gres().isPresent() && (callsOurHooks || known.namesOurProlog()));
        return conf;
    }

    private void read(Path slurmConf) {
        datesRead.clear();
        try {
            conf = Optional.of(SlurmConf.read(slurmConf, host, path -> {
                datesRead.put(path, date(path));
                return Disk.read(path);
            }));
            faults.set(Optional.empty());
        } catch (IOException | Failure e) {
            conf = Optional.empty();
            faults.set(Optional.of(
                            "cannot read Slurm's configuration (" + Text.cause(e) + "); check the setting slurm-conf")
                    .filter(fault -> callsOurHooks));
        }
    }

    private static long date(Path path) {
        return path.toFile().lastModified();
    }

    /** As of the last reading. A Slurm that does not call our hooks is no business of ours. */
    boolean ownsGpus() {
        return ownsGpus;
    }

    /** The configuration, if Slurm hands out GPUs here. Throws a {@link Failure} if it does, and that cannot be read. */
    Optional<SlurmConf> confIfOwner() {
        Optional<SlurmConf> known = conf();
        if (ownsGpus && known.isEmpty()) {
            throw new Failure("Slurm's configuration cannot be read; check the setting slurm-conf");
        }
        return known.filter(read -> ownsGpus);
    }

    /** Also keeps the run dir's {@code slurm-node} up to date, from which the hooks' scripts learn the same. */
    synchronized SlurmGpus view(String node, Optional<SlurmConf> known, List<Gpu> installed) {
        var view = SlurmGpus.of(node, known, installed);
        List<String> lines = new ArrayList<>(view.forTaskProlog());
        settings.slurmBin.ifPresent(dir -> lines.add("BIN=" + dir.toAbsolutePath()));
        // With the driver down there is nothing to add to what was known.
        if (!installed.isEmpty()) {
            Hooks.writeFile(settings.runDir.resolve("slurm-node"), lines);
        }
        return view;
    }

    SlurmCommands commands(SlurmConf known) {
        return new SlurmCommands(settings.slurmBin, known.file());
    }
}
