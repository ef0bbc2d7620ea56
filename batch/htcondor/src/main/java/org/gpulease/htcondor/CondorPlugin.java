package org.gpulease.htcondor;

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
import org.gpulease.htcondor.doctor.CondorChecks;
import org.gpulease.htcondor.hooks.HtCondor;
import org.gpulease.htcondor.setup.CondorSetup;
import org.gpulease.htcondor.setup.InventoryAd;
import org.gpulease.htcondor.setup.Slots;

/** HTCondor. */
public final class CondorPlugin implements BatchPlugin {

    @Override
    public BatchSystem serve(Settings settings) throws IOException {
        return new HtCondor(settings, settings.ownName());
    }

    @Override
    public BatchSetup setup(SetupRun run) {
        return new CondorSetup(run);
    }

    @Override
    public BatchChecks checks(Settings settings, Path config) {
        return new CondorChecks(settings, config);
    }

    @Override
    public List<Generator> generators() {
        return List.of(new InventoryAd(), new Slots());
    }
}
