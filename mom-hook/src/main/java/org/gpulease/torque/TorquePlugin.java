package org.gpulease.torque;

import java.nio.file.Path;
import java.util.List;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.doctor.BatchChecks;
import org.gpulease.batch.generate.Generator;
import org.gpulease.batch.plugin.BatchPlugin;
import org.gpulease.batch.setup.BatchSetup;
import org.gpulease.batch.setup.SetupRun;
import org.gpulease.torque.doctor.TorqueChecks;
import org.gpulease.torque.hooks.Torque;
import org.gpulease.torque.setup.NodesLine;
import org.gpulease.torque.setup.TorqueSetup;
import picocli.CommandLine.Option;

/** Torque, with Maui, Moab or pbs_sched. */
public final class TorquePlugin implements BatchPlugin {
    @Option(
            names = "--without-maui",
            order = 3,
            description = "On a node of a Moab or pbs_sched cluster: leaves the node's size= alone, where otherwise"
                    + " it reports its GPUs.")
    private boolean withoutMaui;

    @Override
    public List<Object> setupOptions() {
        return List.of(this);
    }

    @Override
    public BatchSystem serve(Settings settings) {
        return new Torque(settings);
    }

    @Override
    public BatchSetup setup(SetupRun run) {
        return new TorqueSetup(run, withoutMaui);
    }

    @Override
    public BatchChecks checks(Settings settings, Path config) {
        return new TorqueChecks(settings);
    }

    @Override
    public List<Generator> generators() {
        return List.of(new NodesLine());
    }
}
