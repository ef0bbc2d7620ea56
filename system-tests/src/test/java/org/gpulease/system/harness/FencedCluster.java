package org.gpulease.system.harness;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Hosts that can fence. Each has four GPUs, a /dev and a /run of its own, and a real cgroup, in which all that is
 * launched on it starts. Needs root.
 */
public final class FencedCluster implements AutoCloseable {
    /** By index. As on real machines, they are not in PCI order. */
    public static final List<Integer> MINORS = List.of(2, 0, 3, 1);

    public enum Cgroups {
        V1("\\S+ \\S+ cgroup \\S*\\bdevices\\b.*", "\\d+:[^:]*\\bdevices\\b.*"),
        V2("\\S+ \\S+ cgroup2 .*", "0::.*");

        private final String mount;
        private final String membership;

        Cgroups(String mount, String membership) {
            this.mount = mount;
            this.membership = membership;
        }

        /** The one that the tests run in. */
        public Optional<Path> own() {
            return line("mounts", mount)
                    .flatMap(mounted -> line("cgroup", membership)
                            .map(own -> Path.of(mounted.split(" ", -1)[1] + own.split(":", 3)[2])));
        }

        private static Optional<String> line(String file, String pattern) {
            return Scratch.read(Path.of("/proc/self", file))
                    .lines()
                    .filter(line -> line.matches(pattern))
                    .findFirst();
        }

        /** Whichever this machine has, for tests to which it is no matter. */
        public static Cgroups any() {
            return V2.own().isPresent() ? V2 : V1;
        }
    }

    private static final String SET_UP = """
            mount -t tmpfs -o mode=755 devices /dev
            for device in null:1:3 zero:1:5 full:1:7 random:1:8 urandom:1:9 tty:5:0 nvidiactl:195:255 \\
              nvidia0:195:0 nvidia1:195:1 nvidia2:195:2 nvidia3:195:3; do
              IFS=: read -r name major minor <<<$device
              mknod -m 666 /dev/$name c $major $minor
            done
            mkdir -m 1777 /dev/pts /dev/shm
            mount -t devpts -o newinstance,ptmxmode=666 devpts /dev/pts
            ln -s pts/ptmx /proc/self/fd /dev
            ln -s fd/0 /dev/stdin; ln -s fd/1 /dev/stdout; ln -s fd/2 /dev/stderr
            mount -t tmpfs -o mode=755 run /run
            ln -s "$GPULEASE_RUN_DIR" /run/gpulease
            ln -s "$1" /run/stand-in
            ln -s "$2" /run/cuda-app
            [[ $0 == V1 ]] || awk '$3 == "cgroup" && $4 ~ /devices/ { print $2 }' /proc/mounts | xargs -r umount
            """;

    private final Network network;
    private final Path cgroup;
    private final Map<String, TestNode> nodes = new LinkedHashMap<>();
    private final PretendMom mom;

    /** MUNGE runs, and the daemons are yet to {@link #start}. */
    public FencedCluster(Cgroups version, String... names) {
        assumeTrue(version.own().isPresent(), "cgroup " + version + " is not mounted");
        network = new Network(names);
        cgroup = version.own()
                .orElseThrow()
                .resolve("test-" + ProcessHandle.current().pid() + "-" + System.nanoTime());
        for (String name : names) {
            Launch.of("mkdir", "-p", cgroup.resolve(name)).succeed();
            List<String> entry = Stream.concat(
                            Stream.of(
                                    "/bin/sh",
                                    "-c",
                                    "echo 0 >\"$0\" && exec \"$@\"",
                                    cgroup + "/" + name + "/cgroup.procs"),
                            network.host(name).entry().stream())
                    .toList();
            var node = new TestNode(
                    new Host(name, entry),
                    MINORS.stream()
                            .map(minor -> new StandIn.Card("Tesla V100-SXM2-16GB", minor, 16_384, "7.0"))
                            .toList());
            nodes.put(name, node);
            node.admin("bash", "-ec", SET_UP, version, node.gpus().dir(), cudaApp())
                    .succeed();
            network.startMunge(name);
        }
        mom = new PretendMom(nodes.values().toArray(TestNode[]::new));
    }

    public FencedCluster start() {
        nodes.values().parallelStream().forEach(TestNode::start);
        return this;
    }

    public TestNode node(String name) {
        return requireNonNull(nodes.get(name), name);
    }

    public PretendMom mom() {
        return mom;
    }

    public Network network() {
        return network;
    }

    public Path cudaApp() {
        return StandIn.cudaApp();
    }

    /** The cgroups that the daemons have made and not removed. */
    public List<String> fenceCgroups() {
        return Launch.of("find", cgroup, "-ignore_readdir_race", "-mindepth", 2, "-name", "gpulease-*")
                .run()
                .lines();
    }

    /** Waits until nothing is left of any job on any host. */
    public void awaitClean() {
        nodes.values().forEach(TestNode::awaitClean);
        Eventually.holds(() -> {
            assertThat(fenceCgroups()).isEmpty();
            nodes.values()
                    .forEach(node -> assertThat(node.runDir().resolve("fences")).isEmptyDirectory());
        });
    }

    /** Ends all that is in the hosts' cgroups, which is all that was started on them. */
    @Override
    public void close() {
        try (network) {
            nodes.values().forEach(TestNode::close);
        } finally {
            Eventually.holds(() -> {
                Launch.of("sh", "-c", """
                        find "$0" -name cgroup.procs -exec cat {} + | grep -vx 0 | xargs -r kill -KILL
                        find "$0" -depth -type d -exec rmdir {} +
                        """, cgroup).run();
                assertThat(Files.exists(cgroup)).as("%s is left", cgroup).isFalse();
            });
        }
    }
}
