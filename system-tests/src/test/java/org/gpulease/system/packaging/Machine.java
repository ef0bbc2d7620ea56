package org.gpulease.system.packaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.Tree;

/**
 * A throwaway machine with two stand-in GPUs, no Java and no network. Its files are those of the directory that
 * GPULEASE_CLEAN_ROOT names, or else this machine's, and it can change neither. Needs root.
 */
final class Machine implements AutoCloseable {
    /** How the machine's systemd finds cgroups mounted. */
    enum Cgroups {
        /** Read-only and with no other controller listed, lest systemd mount one that is not the test's. */
        V1("""
                mount -t tmpfs -o mode=755 cgroups /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir devices systemd unified &&
                mount -t cgroup -o devices cgroup devices && mount -t cgroup -o none,name=systemd cgroup systemd &&
                mount -t cgroup2 cgroup2 unified && cd / && mount -o remount,ro /sys/fs/cgroup &&
                grep -E '^(#|devices)' /proc/cgroups >/run/cgroups && mount --bind /run/cgroups /proc/cgroups""", "", "devices", "name=systemd"),
        V2("mount -t cgroup2 cgroup2 /sys/fs/cgroup", "");

        private final String mounts;

        /** As /proc/PID/cgroup names them. */
        private final String hierarchies;

        Cgroups(String mounts, String... hierarchies) {
            this.mounts = mounts;
            this.hierarchies = String.join(" ", hierarchies);
        }
    }

    private static final String CLEAN_ROOT = System.getenv("GPULEASE_CLEAN_ROOT");

    private final Path dir;
    private final StandIn gpus;
    private final Running holder;
    private final long init;
    private final List<Path> cgroups;

    static Machine plain() {
        return new Machine(List.of(), "exec cat");
    }

    /** Only from a clean root, since this machine's own services must not start. */
    static Machine withSystemd(Cgroups version) {
        assumeTrue(CLEAN_ROOT != null && Launch.ROOT, "needs root and GPULEASE_CLEAN_ROOT");
        List<Path> cgroups = Stream.of(version.hierarchies.split(" ", -1))
                .map(Machine::ownCgroup)
                .map(own -> own.resolve("gpulease-test-" + UUID.randomUUID()))
                .toList();
        cgroups.forEach(cgroup -> Launch.of("mkdir", cgroup).succeed());
        var machine = new Machine(cgroups, version.mounts + " && exec env container=test /lib/systemd/systemd");
        Eventually.holds(() -> assertThat(machine.root("systemctl is-active multi-user.target")
                        .run()
                        .status())
                .isZero());
        return machine;
    }

    private static Path ownCgroup(String hierarchy) {
        String mount = (hierarchy.isEmpty()
                        ? Launch.of("findmnt", "-fnt", "cgroup2", "-o", "TARGET")
                        : Launch.of("findmnt", "-fnt", "cgroup", "-O", hierarchy, "-o", "TARGET"))
                .run()
                .out()
                .strip();
        assumeTrue(!mount.isEmpty(), "this version of cgroups is not mounted");
        return Path.of(mount
                + Launch.of("sed", "-n", "s/^[0-9]*:" + hierarchy + "://p", "/proc/self/cgroup")
                        .succeed());
    }

    private Machine(List<Path> cgroups, String firstProcess) {
        assumeTrue(Launch.ROOT, "namespaces need root");
        Built.tree();
        this.cgroups = cgroups;
        dir = Scratch.create();
        gpus = new StandIn(dir.resolve("shared/gpus"), StandIn.v100s(2));
        Launch.of("mkdir", dir.resolve("own")).succeed();
        Launch.of("cp", gpus.environment().get("LD_LIBRARY_PATH") + "/libnvidia-ml.so.1", shared())
                .succeed();
        holder = Launch.of(
                        "unshare",
                        "--cgroup",
                        "--mount",
                        "--pid",
                        "--net",
                        "--uts",
                        "--ipc",
                        "--kill-child",
                        Tree.fixture("packaging/boot"),
                        CLEAN_ROOT == null ? "/" : CLEAN_ROOT,
                        dir.resolve("own"),
                        shared(),
                        "--",
                        "sh",
                        "-c",
                        "echo up && " + firstProcess)
                .through(cgroups.stream()
                        .flatMap(group ->
                                Stream.of("sh", "-c", "echo $$ >$0/cgroup.procs && exec \"$@\"", group.toString()))
                        .toList())
                .start();
        holder.awaitLines(1);
        init = ProcessHandle.of(holder.pid())
                .orElseThrow()
                .children()
                .findFirst()
                .orElseThrow()
                .pid();
        root("cp " + shared() + "/libnvidia-ml.so.1 /usr/lib/").succeed();
        assertThat(root("java -version").run().status()).isNotZero();
    }

    private Path shared() {
        return dir.resolve("shared");
    }

    /** Copies a file to where the machine sees it, but may not run it. */
    Path share(Path file) {
        Launch.of("install", "-m", "644", file, shared()).succeed();
        return shared().resolve(file.getFileName());
    }

    StandIn gpus() {
        return gpus;
    }

    Launch root(String script) {
        return inside("bash", "-c", script);
    }

    /** An ordinary user's script, which reads the package's profile script if there is one. */
    Launch user(String script) {
        return inside(
                "setpriv",
                "--reuid=65534",
                "--regid=65534",
                "--clear-groups",
                "bash",
                "-c",
                ". /etc/profile.d/gpulease.sh 2>/dev/null\n" + script + "\nexit");
    }

    private Launch inside(Object... command) {
        return Launch.of(command)
                .through(List.of("nsenter", "--all", "--target", Long.toString(init)))
                .unset("JAVA_HOME")
                .env("NVML_STAND_IN", gpus.dir());
    }

    /** Ending the first process ends all the others. */
    @Override
    public void close() {
        ProcessHandle.of(init).ifPresent(ProcessHandle::destroyForcibly);
        holder.finish();
        cgroups.forEach(group ->
                Launch.of("find", group, "-depth", "-type", "d", "-delete").succeed());
        Scratch.delete(dir);
    }
}
