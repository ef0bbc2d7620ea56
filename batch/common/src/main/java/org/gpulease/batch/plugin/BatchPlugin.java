package org.gpulease.batch.plugin;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.doctor.BatchChecks;
import org.gpulease.batch.generate.Generator;
import org.gpulease.batch.setup.BatchSetup;
import org.gpulease.batch.setup.SetupRun;

/** All that gpulease has to do with one batch system. */
public interface BatchPlugin {
    /** Its part in the daemon: the hooks, and what it knows of its jobs. The system need not be installed. */
    BatchSystem serve(Settings settings) throws IOException;

    BatchSetup setup(SetupRun run);

    /** Objects with picocli options of its own for {@code gpuleased setup}. */
    default List<Object> setupOptions() {
        return List.of();
    }

    /** Its part in {@code gpuleased doctor}, given the configuration file, which need not exist. */
    BatchChecks checks(Settings settings, Path config);

    List<Generator> generators();
}
