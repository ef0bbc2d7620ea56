package org.gpulease.slurm.site;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpulease.api.Ranges;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Disk;

/**
 * What slurm.conf, gres.conf and cgroup.conf say of this host.
 *
 * @param node this host's name in Slurm
 * @param gres empty unless Slurm has GPUs here
 * @param constrainsDevices whether a job can open only its own GPUs, which CUDA then numbers from 0
 */
public record SlurmConf(Path file, ConfLines lines, String node, Optional<NodeGres> gres, boolean constrainsDevices) {
    public static final String SYSTEM = "Slurm";

    /** The last is where slurmd keeps what it fetched from the controller. */
    private static final List<String> USUAL_DIRS =
            List.of("/etc/slurm", "/etc/slurm-llnl", "/usr/local/etc", "/run/slurm/conf");

    /** The slurm.conf that Slurm's commands would read. */
    public static Optional<Path> locate(Settings settings) {
        return settings.slurmConf
                .or(() -> Optional.ofNullable(System.getenv("SLURM_CONF"))
                        .filter(name -> !name.isEmpty())
                        .map(Path::of))
                .or(() -> USUAL_DIRS.stream()
                        .map(dir -> Path.of(dir, "slurm.conf"))
                        .filter(Files::exists)
                        .findFirst())
                .map(Path::toAbsolutePath);
    }

    public static SlurmConf read(Path file, String host) throws IOException {
        return read(file, host, Disk::read);
    }

    /** Reads it for the host, which is given by its name in Slurm or by its host name. */
    public static SlurmConf read(Path file, String host, ConfLines.FileSource reader) throws IOException {
        if (!Files.exists(file)) {
            throw new NoSuchFileException(file.toString());
        }
        ConfLines lines = ConfLines.read(file, reader);
        Map<String, String> gresByNode = new HashMap<>();
        Map<String, String> nodeByHost = new HashMap<>();
        String defaultGres = "";
        for (ConfLines.ConfLine line : lines.lines()) {
            String gres = line.get("gres").orElse(defaultGres);
            if (line.has("nodename", "default")) {
                defaultGres = gres;
                continue;
            }
            List<String> names = Ranges.expand(line.get("nodename").orElse(""));
            List<String> hosts = Ranges.expand(line.get("nodehostname").orElse(""));
            for (int at = 0; at < names.size(); at++) {
                gresByNode.put(names.get(at), gres);
                nodeByHost.putIfAbsent((at < hosts.size() ? hosts : names).get(at), names.get(at));
            }
        }
        String node = gresByNode.containsKey(host)
                ? host
                : Stream.of(host, host.replaceFirst("\\..*", ""), "localhost")
                        .map(nodeByHost::get)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(host);
        String declared = gresByNode.getOrDefault(node, "");
        Optional<NodeGres> gres = NodeGres.countIn(declared) == 0
                ? Optional.empty()
                : Optional.of(NodeGres.of(node, declared, ConfLines.read(file.resolveSibling("gres.conf"), reader)));
        boolean constrains =
                lines.last("taskplugin").orElse("").toLowerCase(Locale.ROOT).contains("cgroup")
                        && ConfLines.read(file.resolveSibling("cgroup.conf"), reader)
                                .last("constraindevices")
                                .orElse("")
                                .matches("(?i)yes|true|up|1");
        return new SlurmConf(file, lines, node, gres, constrains);
    }

    /** PrologFlags has Alloc, or a flag that implies it. */
    public boolean runsPrologsAtAllocation() {
        return lines.last("prologflags").orElse("").matches("(?i).*(alloc|contain|x11|runinjob|forcerequeueonfail).*");
    }

    public boolean namesOurProlog() {
        return SlurmHook.PROLOG.named(this).stream().anyMatch(SlurmHook.PROLOG::reaches);
    }
}
