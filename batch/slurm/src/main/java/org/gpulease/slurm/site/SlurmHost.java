package org.gpulease.slurm.site;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Disk;
import org.gpulease.batch.RunningProgram;

/** What this host is to Slurm, for set-up and doctor, as its running daemons and the settings tell. */
public final class SlurmHost {
    private final Settings settings;
    private final Optional<RunningProgram> slurmd = RunningProgram.find("slurmd");
    private final Optional<RunningProgram> controller = RunningProgram.find("slurmctld");
    private final Optional<Path> file;

    public SlurmHost(Settings settings) {
        this.settings = settings;
        file = settings.slurmConf
                .or(() -> daemons().stream()
                        .flatMap(daemon -> confOf(daemon).stream())
                        .findFirst())
                .or(() -> SlurmConf.locate(settings))
                .map(Path::toAbsolutePath);
    }

    private static Optional<Path> confOf(RunningProgram daemon) {
        return daemon.option("-f")
                .or(() -> RunningProgram.variableOf(daemon.pid(), "SLURM_CONF"))
                .map(daemon.directory()::resolve);
    }

    public List<RunningProgram> daemons() {
        return Stream.concat(slurmd.stream(), controller.stream()).toList();
    }

    /** A node whose slurmd is stopped is known by the setting alone. */
    public boolean isNode() {
        return slurmd.isPresent() || (controller.isEmpty() && settings.slurmConf.isPresent());
    }

    public List<String> roles() {
        return Stream.concat(
                        isNode() ? Stream.of("a Slurm node") : Stream.empty(),
                        controller.stream().map(running -> "Slurm's controller"))
                .toList();
    }

    public Optional<Path> file() {
        return file;
    }

    public SlurmConf conf() {
        return conf(Disk::read);
    }

    public SlurmConf conf(ConfLines.FileSource reader) {
        try {
            return SlurmConf.read(
                    file.orElseThrow(() -> new NoSuchFileException("slurm.conf")),
                    givenName().isPresent() ? givenName().get() : settings.ownName(),
                    reader);
        } catch (IOException e) {
            throw new Failure(
                    "cannot read Slurm's configuration (" + Text.cause(e) + "); name its slurm.conf with --slurm-conf");
        }
    }

    public SlurmCommands commands() {
        return new SlurmCommands(unusualBin(), conf().file());
    }

    /** The name that slurmd was started with. */
    public Optional<String> givenName() {
        return slurmd.flatMap(daemon -> daemon.option("-N"));
    }

    /** Where Slurm's commands are, if not on every service's PATH. */
    public Optional<Path> unusualBin() {
        return settings.slurmBin.or(() -> daemons().stream()
                .map(RunningProgram::bin)
                .filter(bin -> Files.isExecutable(bin.resolve("scontrol"))
                        && !List.of("/usr/bin", "/usr/local/bin").contains(bin.toString()))
                .findFirst());
    }
}
