package org.gpulease.server.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import org.gpulease.api.Json;
import org.gpulease.api.KeptFiles;
import org.gpulease.api.Text;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.job.Order;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** For each GPU whose mode we may have changed, the mode to go back to. */
public final class ModeStore {
    private static final Logger LOG = LoggerFactory.getLogger(ModeStore.class);
    private static final int VERSION = 1;

    /** A mode file's content. */
    public record StoredMode(int version, String mode) {
        ComputeMode toMode() {
            Order.requireVersion(version, VERSION);
            return ComputeMode.named(mode);
        }
    }

    private final Path dir;

    public ModeStore(RunDir runDir) {
        dir = runDir.modes();
    }

    public Optional<ComputeMode> load(Gpu gpu) {
        try {
            return Optional.of(Json.read(StoredMode.class, Files.readString(file(gpu)), StoredMode::toMode));
        } catch (NoSuchFileException untouched) {
            return Optional.empty();
        } catch (IOException e) {
            LOG.warn("cannot read {} ({}); GPU {} will go back to default mode", file(gpu), Text.cause(e), gpu.index());
            return Optional.of(ComputeMode.DEFAULT);
        }
    }

    public void save(Gpu gpu, ComputeMode mode) throws IOException {
        AtomicFile.write(file(gpu), Json.write(new StoredMode(VERSION, mode.toString())) + "\n");
    }

    public void delete(Gpu gpu) throws IOException {
        KeptFiles.delete(file(gpu));
    }

    private Path file(Gpu gpu) {
        return dir.resolve(gpu.uuid());
    }
}
