package org.gpulease.batch.setup;

import java.nio.file.Path;
import org.gpulease.api.config.Settings;
import org.gpulease.api.config.Tool;

/**
 * What the batch systems share in one run of set-up.
 *
 * @param config the configuration file, which need not exist
 */
public record SetupRun(
        Settings settings, Path config, Journal journal, StoredSettings stored, SystemService daemon, Tool.Gpus gpus) {}
