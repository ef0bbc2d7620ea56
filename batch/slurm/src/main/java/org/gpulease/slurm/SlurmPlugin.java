package org.gpulease.slurm;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.doctor.BatchChecks;
import org.gpulease.batch.generate.Generator;
import org.gpulease.batch.plugin.BatchPlugin;
import org.gpulease.batch.setup.BatchSetup;
import org.gpulease.batch.setup.SetupRun;
import org.gpulease.slurm.doctor.SlurmChecks;
import org.gpulease.slurm.hooks.Slurm;
import org.gpulease.slurm.setup.GresLines;
import org.gpulease.slurm.setup.SlurmSetup;

/** Slurm. */
public final class SlurmPlugin implements BatchPlugin {

    @Override
    public BatchSystem serve(Settings settings) throws IOException {
        return new Slurm(settings);
    }

    @Override
    public BatchSetup setup(SetupRun run) {
        return new SlurmSetup(run);
    }

    @Override
    public BatchChecks checks(Settings settings, Path config) {
        return new SlurmChecks(settings);
    }

    @Override
    public List<Generator> generators() {
        return List.of(new GresLines());
    }
}
