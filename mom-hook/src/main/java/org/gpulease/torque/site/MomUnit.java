package org.gpulease.torque.site;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.gpulease.batch.Disk;
import org.gpulease.batch.Matches;
import org.gpulease.batch.Programs;

/**
 * The systemd unit that runs pbs_mom. Jobs' fences are cgroups beneath the unit's, and unless the unit has {@code
 * Delegate=yes}, systemd may take their processes back when it reloads. Torque's own unit has that only from 6.1.2.
 */
public record MomUnit(String name, boolean delegates) {
    private static final List<String> USUAL_NAMES = List.of("pbs_mom.service", "torque-mom.service");

    /** A pbs_mom that was started by hand is in some other service's cgroup, which is not ours to change. */
    private static final Pattern IN_CGROUP = Pattern.compile("(?m)/([\\w@.-]*(?:mom|pbs|torque)[\\w@.-]*\\.service)$");

    public static boolean systemdRuns() {
        return Files.isDirectory(Path.of("/run/systemd/system"));
    }

    /** The unit that pbs_mom runs in now, or else one that is installed. */
    public static Optional<MomUnit> find(TorqueHost host) throws IOException {
        if (!systemdRuns()) {
            return Optional.empty();
        }
        String cgroups = host.mom().isPresent()
                ? Disk.read(Path.of("/proc/" + host.mom().get().pid() + "/cgroup"))
                : "";
        return Matches.first(IN_CGROUP, cgroups).map(List::of).orElse(USUAL_NAMES).stream()
                .flatMap(name -> loaded(name).stream())
                .findFirst();
    }

    private static Optional<MomUnit> loaded(String name) {
        List<String> properties = new Programs(Optional.empty())
                .run("systemctl", "show", "--property=LoadState,Delegate", name)
                .out()
                .lines()
                .toList();
        return properties.contains("LoadState=loaded")
                ? Optional.of(new MomUnit(name, properties.contains("Delegate=yes")))
                : Optional.empty();
    }
}
