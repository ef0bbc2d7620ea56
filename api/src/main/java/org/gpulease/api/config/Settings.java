package org.gpulease.api.config;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import org.gpulease.lease.ComputeMode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The site's settings. Each is both a flag and a key of the configuration file, and is declared only here. */
public final class Settings {
    /** A compute mode for leases that name none. */
    public enum ModePolicy {
        EXCLUSIVE_PROCESS,
        DEFAULT,
        LEAVE;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** What a job that asks for no GPU may do. */
    public enum UnrequestedJobs {
        HIDE,
        LEAVE,
        FORBID;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    @Option(
            names = "--run-dir",
            paramLabel = "DIR",
            description = "Holds the socket and the leases. If you change it, commands need it in GPULEASE_RUN_DIR.")
    public Path runDir = Path.of("/run/gpulease");

    @Option(names = "--state-dir", paramLabel = "DIR", description = "Holds what must outlast a reboot.")
    public Path stateDir = Path.of("/var/lib/gpulease");

    @Option(
            names = "--simulate",
            paramLabel = "PROFILE",
            description = "Leases simulated GPUs instead of real ones: a built-in profile's name, or a JSON file.")
    public Optional<String> simulate = Optional.empty();

    @Option(
            names = "--node-name",
            paramLabel = "NAME",
            description = "This node's name in the batch system, if not its host name.")
    public Optional<String> nodeName = Optional.empty();

    @Option(
            names = "--torque-home",
            paramLabel = "DIR",
            description = "Torque's spool directory. Without it, each job's prologue tells where that is.")
    public Optional<Path> torqueHome = Optional.empty();

    @Option(
            names = "--torque-bin",
            paramLabel = "DIR",
            description = "Where qstat, qalter and qmgr are, with momctl there or in ../sbin, if not on PATH.")
    public Optional<Path> torqueBin = Optional.empty();

    @Option(
            names = "--maui-bin",
            paramLabel = "DIR",
            description = "Where Maui's diagnose and releasehold are, if not on PATH.")
    public Optional<Path> mauiBin = Optional.empty();

    @Option(
            names = "--slurm-conf",
            paramLabel = "FILE",
            description = "Slurm's slurm.conf. Setting it says that Slurm hands out the GPUs that it gives this node.")
    public Optional<Path> slurmConf = Optional.empty();

    @Option(
            names = "--slurm-bin",
            paramLabel = "DIR",
            description = "Where scontrol, squeue and sinfo are, if not on PATH.")
    public Optional<Path> slurmBin = Optional.empty();

    @Option(
            names = "--compute-mode",
            paramLabel = "MODE",
            description = "The mode of leased GPUs: exclusive_process, default, or leave, which never touches modes.")
    public ModePolicy computeMode = ModePolicy.EXCLUSIVE_PROCESS;

    @Option(
            names = "--multi-gpu-compute-mode",
            paramLabel = "MODE",
            description = "The mode for leases of several GPUs, if it is to differ.")
    public Optional<ModePolicy> multiGpuComputeMode = Optional.empty();

    @Option(
            names = "--cores-per-gpu",
            paramLabel = "N",
            description = "In a job that asked for no GPU, gpu-free takes one GPU for this many of its processors.")
    public int coresPerGpu = 1;

    @Option(
            names = "--unrequested-jobs",
            paramLabel = "POLICY",
            description = "For jobs that ask for no GPU: hide (they see none until they call gpu-free), leave (they"
                    + " see all) or forbid (they see none and cannot lease).")
    public UnrequestedJobs unrequestedJobs = UnrequestedJobs.HIDE;

    @Option(
            names = "--lend-gpus",
            arity = "1",
            paramLabel = "true|false",
            description = "Whether shells may lease GPUs that Slurm or HTCondor hands out. The scheduler is told, and"
                    + " Slurm starts no job on the node meanwhile.")
    public boolean lendGpus;

    @Option(
            names = "--implied-gpus",
            paramLabel = "RULES",
            description = "GPUs per host for Torque jobs that ask for none, by queue or requested node property, as in"
                    + " queue:gpu=1,property:v100=2.")
    public ImpliedGpus impliedGpus = ImpliedGpus.NONE;

    @Option(
            names = "--same-indices",
            arity = "1",
            paramLabel = "true|false",
            description =
                    "For a Torque job that is not fenced: whether hosts with equal shares must get the same GPU indices,"
                            + " as a plain mpirun needs.")
    public boolean sameIndices = true;

    @Option(
            names = "--peer-port",
            paramLabel = "PORT",
            converter = Port.class,
            description = "The TCP port on which daemons talk, the same on all nodes.")
    public int peerPort = 15_012;

    @Option(names = "--munge-socket", paramLabel = "FILE", description = "munged's socket, if not libmunge's default.")
    public Optional<Path> mungeSocket = Optional.empty();

    @Option(
            names = "--cluster-hosts",
            paramLabel = "LIST",
            description = "The hosts that 'gpulease nodes' asks, in place of the batch system's, as in big,gpu[01-16].")
    public Optional<HostList> clusterHosts = Optional.empty();

    @Option(
            names = "--cluster-timeout",
            paramLabel = "TIME",
            description = "How long 'gpulease nodes' waits for each host.")
    public Duration clusterTimeout = Duration.ofSeconds(3);

    /** What this host goes by. */
    public String ownName() throws IOException {
        return nodeName.isPresent()
                ? nodeName.get()
                : Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
    }

    @Option(
            names = "--fatal-xids",
            paramLabel = "LIST",
            description = "The driver's Xid errors that take a GPU out of service until it is resumed, or none.")
    public Xids fatalXids = Xids.FATAL;

    @Option(
            names = "--kill-intruders",
            arity = "1",
            paramLabel = "true|false",
            description =
                    "Whether to end another user's process on a leased GPU, rather than only name it. Root's are spared.")
    public boolean killIntruders;

    @Option(
            names = "--fence",
            arity = "1",
            paramLabel = "true|false",
            description =
                    "Whether a cgroup keeps each job from opening other GPUs. It then knows its own as 0, 1 and so on.")
    public boolean fence = true;

    @Option(
            names = "--allowed-groups",
            paramLabel = "LIST",
            description = "The groups, separated by commas, whose members may lease GPUs that no job gave them.")
    public Optional<String> allowedGroups = Optional.empty();

    @Option(
            names = "--max-gpus-per-user",
            paramLabel = "N",
            description = "The most GPUs that a user may hold on a node, those of jobs aside. Further requests wait.")
    public Optional<Integer> maxGpusPerUser = Optional.empty();

    @Option(
            names = "--default-time",
            paramLabel = "TIME",
            description = "How long a lease lasts without --time, as in 8h. It does not apply to a job's GPUs.")
    public Optional<Duration> defaultTime = Optional.empty();

    @Option(names = "--max-time", paramLabel = "TIME", description = "The longest that such a lease may last.")
    public Optional<Duration> maxTime = Optional.empty();

    @Option(
            names = "--idle-timeout",
            paramLabel = "TIME",
            description = "Ends such a lease when no process has been on its GPUs for this long.")
    public Optional<Duration> idleTimeout = Optional.empty();

    @Option(
            names = "--linger",
            paramLabel = "TIME",
            description = "How long a lease outlasts its script for a process that may be about to use it.")
    public Duration linger = Duration.ofSeconds(30);

    @Option(
            names = "--http",
            paramLabel = "HOST:PORT",
            description = "Serves the web page and /metrics there, read-only, to anyone who can reach it.")
    public Optional<Endpoint> http = Optional.empty();

    @Option(
            names = "--history-mib",
            paramLabel = "N",
            description = "The most MiB of usage history in the state dir. The oldest goes first.")
    public int historyMib = 256;

    @Option(
            names = "--warm-up",
            arity = "1",
            paramLabel = "true|false",
            description = "Whether the daemon spends about a second of its start on making the first leases fast.")
    public boolean warmUp = true;

    @Option(
            names = "--job-summary",
            arity = "1",
            paramLabel = "true|false",
            description = "Whether each Torque job's output ends with two lines on what it leased and used.")
    public boolean jobSummary;

    /** The mode for a lease of this many GPUs that names none; empty leaves the GPUs as they are. */
    public Optional<ComputeMode> modeFor(int count) {
        ModePolicy policy = count > 1 ? multiGpuComputeMode.orElse(computeMode) : computeMode;
        return policy == ModePolicy.LEAVE ? Optional.empty() : Optional.of(ComputeMode.valueOf(policy.name()));
    }

    static final class Port implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            int port = text.strip().matches("\\d{1,9}") ? Integer.parseInt(text.strip()) : 0;
            if (port < 1 || port > 65_535) {
                throw new TypeConversionException("'" + text + "' is not a port; give a number from 1 to 65535");
            }
            return port;
        }
    }
}
