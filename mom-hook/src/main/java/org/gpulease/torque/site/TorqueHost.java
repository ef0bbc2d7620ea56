package org.gpulease.torque.site;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Programs;
import org.gpulease.batch.RunningProgram;
import org.gpulease.batch.doctor.FileMode;

/**
 * What this host is in its cluster, which may be several things. With neither pbs_mom nor pbs_server it is a login
 * host or a workstation.
 *
 * @param torqueHome Torque's spool directory, which need not exist
 * @param torqueBin where qstat is
 * @param mauiBin where Maui's diagnose is
 * @param mauiHome where maui.cfg is
 */
public record TorqueHost(
        Path torqueHome,
        Optional<Path> torqueBin,
        Optional<RunningProgram> mom,
        Optional<RunningProgram> server,
        Optional<RunningProgram> maui,
        Optional<Path> mauiBin,
        Optional<Path> mauiHome) {
    public static final Path USUAL_TORQUE_HOME = Path.of("/var/spool/torque");
    public static final String GATE_USER = "gpulease";

    private static final List<String> TORQUE_HOMES =
            List.of(USUAL_TORQUE_HOME.toString(), "/var/lib/torque", "/var/spool/pbs", "/opt/torque");
    private static final List<String> TORQUE_BINS =
            List.of("/usr/bin", "/usr/local/bin", "/opt/torque/bin", "/usr/local/torque/bin", "/opt/pbs/bin");
    private static final List<String> MAUI_HOMES = List.of("/usr/local/maui", "/var/spool/maui", "/opt/maui");
    private static final List<String> MAUI_BINS = List.of("/usr/local/maui/bin", "/opt/maui/bin", "/usr/bin");

    /** Goes by the settings, then by the daemons that run, then by PATH and the usual places. */
    public static TorqueHost find(Settings settings) {
        Optional<RunningProgram> mom = RunningProgram.find("pbs_mom");
        Optional<RunningProgram> server = RunningProgram.find("pbs_server");
        Optional<RunningProgram> trustedMaui = RunningProgram.find("maui");
        Optional<RunningProgram> maui = trustedMaui.or(() -> RunningProgram.findOfAnyUser("maui"));
        Path home = settings.torqueHome
                .or(() -> mom.map(program -> program.directory().getParent()))
                .or(() -> server.flatMap(program -> program.option("-d")).map(Path::of))
                .or(() -> holding("server_name", TORQUE_HOMES.stream().map(Path::of)))
                .orElse(USUAL_TORQUE_HOME)
                .toAbsolutePath();
        return new TorqueHost(
                home,
                settings.torqueBin.or(() -> holding("qstat", places(mom.or(() -> server), TORQUE_BINS))),
                mom.filter(program -> isSame(program.directory(), home.resolve("mom_priv"))),
                server,
                maui,
                settings.mauiBin.or(() -> holding("diagnose", places(trustedMaui, MAUI_BINS))),
                holding(
                        "maui.cfg",
                        Stream.of(
                                        trustedMaui.map(RunningProgram::directory).stream(),
                                        Stream.ofNullable(System.getenv("MAUIHOMEDIR"))
                                                .map(Path::of),
                                        MAUI_HOMES.stream().map(Path::of),
                                        maui.map(RunningProgram::directory).stream())
                                .flatMap(paths -> paths)));
    }

    private static Stream<Path> places(Optional<RunningProgram> daemon, List<String> usual) {
        Stream<String> path = Stream.ofNullable(System.getenv("PATH")).flatMap(Pattern.compile(":")::splitAsStream);
        return Stream.concat(
                daemon.map(RunningProgram::bin).stream(),
                Stream.concat(path, usual.stream()).map(Path::of).filter(Path::isAbsolute));
    }

    private static Optional<Path> holding(String file, Stream<Path> dirs) {
        return dirs.filter(dir -> Files.exists(dir.resolve(file))).findFirst();
    }

    private static boolean isSame(Path one, Path other) {
        try {
            return Files.isSameFile(one, other);
        } catch (IOException missing) {
            return false;
        }
    }

    /** Whether it runs jobs. Torque's own install leaves a mom_priv on every host, but no config in it. */
    public boolean isNode() {
        return mom.isPresent() || Files.exists(momPriv().resolve("config"));
    }

    public boolean isHead() {
        return server.isPresent();
    }

    public boolean isStoppedHead() {
        return !isHead() && !isNode() && Files.exists(torqueHome.resolve("server_priv/serverdb"));
    }

    /** Its roles in words, given those for a node. */
    public List<String> roles(String asNode) {
        List<String> roles = new ArrayList<>();
        if (isNode()) {
            roles.add(asNode);
        }
        if (isHead()) {
            roles.add(needsGate() ? "the head, with Maui" : "the head, without Maui");
        }
        return roles;
    }

    /** Whether Maui schedules from here, though it may be stopped just now. Moab and pbs_sched need no gate. */
    public boolean needsGate() {
        return isHead()
                && (maui.isPresent() || mauiHome.isPresent())
                && RunningProgram.find("moab").isEmpty()
                && RunningProgram.find("pbs_sched").isEmpty();
    }

    public Path momPriv() {
        return torqueHome.resolve("mom_priv");
    }

    public Path momConfigFile() {
        return momPriv().resolve(mom.flatMap(program -> program.option("-c")).orElse("config"));
    }

    /** It does if others can write the file. */
    public boolean momIgnoresConfig() throws IOException {
        return Files.exists(momConfigFile()) && FileMode.of(momConfigFile()).hasAny(0022);
    }

    public MomConfig momConfig() throws IOException {
        return MomConfig.read(momConfigFile());
    }

    public Programs torque() {
        return new Programs(torqueBin);
    }
}
