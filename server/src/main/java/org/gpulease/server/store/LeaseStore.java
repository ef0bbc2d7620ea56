package org.gpulease.server.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import org.gpulease.api.Json;
import org.gpulease.api.KeptFiles;
import org.gpulease.api.Text;
import org.gpulease.batch.Disk;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Lease;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One file for each lease. For one thread at a time. */
public final class LeaseStore {
    private static final Logger LOG = LoggerFactory.getLogger(LeaseStore.class);

    private final Path dir;
    private final Map<String, Path> files = new HashMap<>();

    /** Leases whose files could not be read. Those are left as they are for as long as the lease lasts. */
    private final Set<String> damaged = new HashSet<>();

    public LeaseStore(RunDir runDir) {
        dir = runDir.leases();
    }

    /** The stored leases, oldest first. */
    public List<Lease> load(IntFunction<Optional<ComputeMode>> usualMode) throws IOException {
        List<Lease> leases = new ArrayList<>();
        for (Path file : Disk.list(dir)) {
            Optional<Lease> named = LeaseFileName.parse(file.getFileName().toString(), usualMode);
            if (named.isEmpty()) {
                LOG.warn("{} is not a lease file, and is ignored", Text.printable(file.toString()));
                continue;
            }
            Lease lease = read(file, named.get());
            files.put(lease.id(), file);
            leases.add(lease);
        }
        leases.sort(Comparator.comparing(Lease::since));
        return leases;
    }

    private Lease read(Path file, Lease named) {
        try {
            return Json.read(StoredLease.class, Files.readString(file), StoredLease::toLease);
        } catch (IOException e) {
            LOG.warn("cannot read {} ({}); its GPUs stay held until its owner ends", file, Text.cause(e));
            damaged.add(named.id());
            return named;
        }
    }

    public void save(Lease lease) throws IOException {
        Path file = dir.resolve(LeaseFileName.of(lease));
        Path before = files.get(lease.id());
        // Renaming first means that no crash leaves two files for one lease.
        if (before != null && !before.equals(file)) {
            KeptFiles.move(before, file);
            files.put(lease.id(), file);
        }
        if (!damaged.contains(lease.id())) {
            AtomicFile.write(file, Json.write(StoredLease.of(lease)) + "\n");
            files.put(lease.id(), file);
        }
    }

    public void delete(Lease lease) throws IOException {
        damaged.remove(lease.id());
        Path file = files.remove(lease.id());
        if (file != null) {
            KeptFiles.delete(file);
        }
    }
}
