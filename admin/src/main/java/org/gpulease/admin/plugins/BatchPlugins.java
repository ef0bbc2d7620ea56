package org.gpulease.admin.plugins;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.plugin.BatchPlugin;
import org.gpulease.htcondor.CondorPlugin;
import org.gpulease.slurm.SlurmPlugin;
import org.gpulease.torque.TorquePlugin;

/** The one list of batch systems. */
public final class BatchPlugins {
    private BatchPlugins() {}

    /** Where nothing tells which system a host or a job belongs to, the first is assumed. */
    public static List<BatchPlugin> all() {
        return List.of(new TorquePlugin(), new SlurmPlugin(), new CondorPlugin());
    }

    /** Each one's part in the daemon. */
    public static List<BatchSystem> serve(Settings settings) throws IOException {
        List<BatchSystem> systems = new ArrayList<>();
        for (BatchPlugin plugin : all()) {
            systems.add(plugin.serve(settings));
        }
        return systems;
    }
}
