package org.gpulease.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.FencedCluster.Cgroups;
import org.gpulease.system.harness.Host;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Tree;

/**
 * Hosts on which an installed batch system can run without touching this machine's own: each has a private /tmp, /run,
 * cgroup and Torque spool, and they share two users, their home and an operator.
 */
public final class Machines implements AutoCloseable {
    public static final String USER = "alice";
    static final String OTHER_USER = "bob";
    static final String OPERATOR = "gate";

    private static final List<String> SPOOL_DIRS = List.of(
            "aux",
            "job_logs",
            "mom_logs",
            "mom_priv/jobs",
            "server_logs",
            "server_priv/accounting",
            "server_priv/acl_groups",
            "server_priv/acl_hosts",
            "server_priv/acl_svr",
            "server_priv/acl_users",
            "server_priv/arrays",
            "server_priv/bad_job_state",
            "server_priv/credentials",
            "server_priv/disallowed_types",
            "server_priv/hostlist",
            "server_priv/jobs",
            "server_priv/node_usage",
            "server_priv/queues");

    public final Path dir = Scratch.permit(Scratch.create(), "rwxr-xr-x");
    public final Path home = dir.resolve("home");
    public final Network network;

    private final Map<String, Path> networkNamespaces = new HashMap<>();

    /** While a namespace is open here, its number cannot pass to someone else's. */
    private final List<InputStream> pins = new ArrayList<>();

    /** One in each hierarchy that can fence. The hosts' are beneath them. */
    private final List<Path> cgroups = Stream.of(Cgroups.values())
            .flatMap(version -> version.own().stream())
            .map(own -> own.resolve("test-" + dir.getFileName()))
            .toList();

    private final Thread onExit = new Thread(this::killAll);

    public Machines(List<String> names) {
        network = new Network(names.toArray(String[]::new));
        Scratch.write(
                dir.resolve("passwd"),
                "%1$s:*:54321:65534::%2$s:/bin/bash\n%3$s:x:54322:65534::/:/bin/false\n%4$s:x:54323:65534::%2$s:/bin/bash\n"
                                .formatted(USER, home, OPERATOR, OTHER_USER)
                        + Scratch.read(Path.of("/etc/passwd")));
        Launch.of("install", "-d", "-o", "54321", "-m", "1777", home).succeed();
        for (String name : names) {
            shell(name, "mount -t tmpfs -o mode=755 run /run && mount --bind " + dir + "/passwd /etc/passwd");
            pin(name);
            cgroups.forEach(
                    cgroup -> Launch.of("mkdir", "-p", cgroup.resolve(name)).succeed());
        }
        Runtime.getRuntime().addShutdownHook(onExit);
        network.withMunge();
    }

    private void pin(String host) {
        try (Running inside =
                network.host(host).launch("sh", "-c", "echo up; exec cat").start()) {
            inside.awaitLines(1);
            Path namespace = Path.of("/proc/" + inside.pid() + "/ns/net");
            pins.add(Files.newInputStream(namespace));
            networkNamespaces.put(host, Files.readSymbolicLink(namespace));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The host, whose commands start in its own cgroups. */
    public Host host(String name) {
        Stream<String> joining = cgroups.stream()
                .flatMap(cgroup ->
                        Stream.of("/bin/sh", "-c", "echo 0 >$0/cgroup.procs && exec \"$@\"", cgroup + "/" + name));
        return new Host(
                name,
                Stream.concat(joining, network.host(name).entry().stream()).toList());
    }

    /** Gives the host a /dev of its own, with the device files of so many GPUs. */
    public void addGpuFiles(String host, int count) {
        shell(host, """
                mkdir /run/dev
                mount -t tmpfs -o mode=755 devices /run/dev
                cd /dev; cp -a null zero full random urandom tty fd stdin stdout stderr /run/dev; cd /run/dev
                for minor in $(seq 0 %d); do mknod -m 666 nvidia$minor c 195 $minor; done
                mkdir -m 1777 shm pts
                mount -t devpts -o newinstance,ptmxmode=666 devpts pts
                ln -s pts/ptmx ptmx
                mount --rbind /run/dev /dev
                """.formatted(count - 1));
    }

    public List<String> cgroupsNamed(String pattern) {
        return cgroups.stream()
                .flatMap(cgroup -> Launch.of("find", cgroup, "-name", pattern).run().lines().stream())
                .toList();
    }

    public String shell(String host, String script) {
        return network.host(host).launch("sh", "-ec", script).succeed();
    }

    /** The host's spool directory, as seen from outside it. */
    Path spool(String host) {
        return dir.resolve(host).resolve("torque");
    }

    /** Gives the host an empty spool at Torque's own path, and a /tmp that has only the tests' directories. */
    void isolate(String host, Path torqueHome, List<Path> shared) {
        Path tmp = dir.resolve(host).resolve("tmp");
        shell(
                host,
                "mkdir -p %s; cd %s; mkdir -p %s; mkdir -m 1777 spool undelivered checkpoint %s"
                        .formatted(spool(host), spool(host), String.join(" ", SPOOL_DIRS), tmp));
        Stream.concat(Stream.of(dir, Tree.SHARED), shared.stream())
                .forEach(seen -> shell(
                        host, "mkdir %2$s; mount --bind %1$s %2$s".formatted(seen, tmp.resolve(seen.getFileName()))));
        shell(host, "mount --bind %s %s; mount --rbind %s /tmp".formatted(spool(host), torqueHome, tmp));
    }

    /** The host's processes of that name, oldest first. */
    public List<ProcessHandle> processes(String host, String name) {
        return processes(host)
                .filter(process -> process.info().command().orElse("").endsWith("/" + name))
                .sorted(Comparator.comparing(
                        process -> process.info().startInstant().orElse(Instant.MAX)))
                .toList();
    }

    /** Torque's daemons and jobs leave their parents, but not the namespaces that were made for them here. */
    private Stream<ProcessHandle> processes(String host) {
        return ProcessHandle.allProcesses().filter(process -> {
            try {
                return Files.readSymbolicLink(Path.of("/proc/" + process.pid() + "/ns/net"))
                        .equals(networkNamespaces.get(host));
            } catch (IOException gone) {
                return false;
            }
        });
    }

    private void killAll() {
        networkNamespaces
                .keySet()
                .forEach(host -> Eventually.holds(() -> assertThat(processes(host)
                                .filter(ProcessHandle::destroyForcibly)
                                .toList())
                        .isEmpty()));
    }

    @Override
    public void close() {
        killAll();
        Runtime.getRuntime().removeShutdownHook(onExit);
        network.close();
        cgroups.forEach(cgroup -> Eventually.holds(() -> {
            Launch.of("find", cgroup, "-depth", "-type", "d", "-delete").run();
            assertThat(cgroup).doesNotExist();
        }));
        Scratch.delete(dir);
        try {
            for (InputStream pin : pins) {
                pin.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
