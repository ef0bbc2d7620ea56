package org.gpulease.torque.setup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.gpulease.batch.Disk;
import org.gpulease.batch.Programs;
import org.gpulease.batch.setup.Journal;
import org.gpulease.batch.setup.SetupPlan;
import org.gpulease.torque.site.MomUnit;
import org.gpulease.torque.site.TorqueHost;

/** The drop-in that gives the {@link MomUnit} {@code Delegate=yes}. It takes effect with no restart of pbs_mom. */
record MomDropIn(TorqueHost host, Journal journal) {
    private static final String UNIT = "node.delegated.";
    private static final String TEXT = """
            # Written by gpuleased setup, so that systemd leaves jobs in their fences.
            [Service]
            Delegate=yes
            """;

    void plan(SetupPlan plan) throws IOException {
        Optional<String> unit =
                MomUnit.find(host).filter(found -> !found.delegates()).map(MomUnit::name);
        if (unit.isPresent()) {
            Path dir = dir(unit.get());
            Path file = file(unit.get());
            plan.add("have systemd leave the cgroups beneath " + unit.get() + " alone", file, "", TEXT, () -> {
                journal.note(UNIT + unit.get());
                Files.createDirectories(dir);
                Disk.create(file, TEXT, "rw-r--r--");
                reload();
            });
        }
    }

    void planUndo(SetupPlan plan) {
        for (String unit : journal.under(UNIT).keySet()) {
            plan.add("delete " + file(unit), () -> {
                Files.deleteIfExists(file(unit));
                Disk.dropDraft(file(unit));
                Disk.deleteIfEmpty(dir(unit));
                if (MomUnit.systemdRuns()) {
                    reload();
                }
                journal.drop(UNIT + unit);
            });
        }
    }

    private static Path dir(String unit) {
        return Path.of("/etc/systemd/system", unit + ".d");
    }

    private static Path file(String unit) {
        return dir(unit).resolve("gpulease.conf");
    }

    private static void reload() {
        new Programs(Optional.empty())
                .run("systemctl", "daemon-reload")
                .outOrFail("systemctl daemon-reload failed", "see journalctl, and run this again");
    }
}
