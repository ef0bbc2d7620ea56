package org.gpulease.system.harness;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Hosts in namespaces of their own (network, name and mounts), joined by a bridge that is in another. Nothing reaches
 * the machine's network. Needs root.
 */
public final class Network implements AutoCloseable {
    private final Path dir = Scratch.create();
    private final Map<String, Host> hosts = new LinkedHashMap<>();
    private final List<Running> started = new ArrayList<>();

    /** Each name, and its first label, resolves on all hosts. */
    public Network(String... names) {
        assumeTrue(Launch.ROOT, "namespaces need root");
        var table = new StringBuilder("127.0.0.1 localhost\n");
        for (int i = 0; i < names.length; i++) {
            String shortName = names[i].replaceFirst("\\..*", "");
            table.append(address(i) + " " + names[i] + (shortName.equals(names[i]) ? "" : " " + shortName) + "\n");
        }
        Path hostsFile = Scratch.write(dir.resolve("hosts"), table.toString());
        Host bridge = enter("bridge", holdNamespaces("ip link add br0 type bridge && ip link set br0 up"));
        for (int i = 0; i < names.length; i++) {
            long pid = holdNamespaces("hostname %s && mount --bind %s /etc/hosts && %s"
                    .formatted(names[i], hostsFile, withoutSshd(dir.resolve("pam-" + i))));
            Host host = enter(names[i], pid);
            bridge.launch(
                            "sh",
                            "-c",
                            "ip link add v%1$d type veth peer name eth0 netns %2$d && ip link set v%1$d master br0 up"
                                    .formatted(i, pid))
                    .succeed();
            host.launch(
                            "sh",
                            "-c",
                            "ip addr add %s/24 dev eth0 && ip link set eth0 up && ip link set lo up"
                                    .formatted(address(i)))
                    .succeed();
            hosts.put(names[i], host);
        }
        Scratch.permit(Scratch.write(dir.resolve("munge.key"), UUID.randomUUID().toString()), "rw-------");
    }

    /** Set-up edits the PAM files of sshd and rshd, so each host has a directory of its own, which lacks both. */
    private static String withoutSshd(Path copy) {
        return "cp -RL /etc/pam.d %1$s && rm -f %1$s/sshd %1$s/rsh && mount --bind %1$s /etc/pam.d".formatted(copy)
                + " && { [ ! -d /etc/ssh ] || mount -t tmpfs -o mode=755 ssh /etc/ssh; }";
    }

    private static String address(int index) {
        return "10.77.0." + (index + 1);
    }

    /** The namespaces last as long as a process that ends with its stdin, and so with the tests. */
    private long holdNamespaces(String setUp) {
        Running holder = Launch.of(
                        "unshare", "--net", "--uts", "--mount", "sh", "-c", setUp + " && echo up && exec cat")
                .start();
        started.add(holder);
        holder.awaitLines(1);
        return holder.pid();
    }

    private static Host enter(String name, long pid) {
        return new Host(
                name, List.of("/bin/sh", "-c", "exec nsenter -t " + pid + " -n -u -m env -C \"$PWD\" \"$@\"", "sh"));
    }

    public Host host(String name) {
        return requireNonNull(hosts.get(name), name);
    }

    /** Starts a real munged on every host, all with one key. */
    public Network withMunge() {
        hosts.keySet().forEach(this::startMunge);
        return this;
    }

    /** Starts a real munged at the host's default socket. */
    public Running startMunge(String name) {
        Host host = host(name);
        host.launch("sh", "-c", "mkdir -p /run/munge && mount -t tmpfs -o mode=755 munge /run/munge")
                .succeed();
        Running munged = startMunged(host, Path.of("/run/munge/munge.socket.2"), dir.resolve("munge.key"));
        started.add(munged);
        return munged;
    }

    /** Starts a real munged apart from the hosts' own. Its key is a text of at least 32 bytes. */
    public static Running startMunged(Host host, Path socket, String key) {
        return startMunged(host, socket, Scratch.permit(Scratch.write(Path.of(socket + ".key"), key), "rw-------"));
    }

    /** Starts a real munged that keeps its files beside its socket, and waits until it answers. */
    private static Running startMunged(Host host, Path socket, Path key) {
        Running munged = host.launch(
                        "munged",
                        "--foreground",
                        "--force",
                        "--key-file",
                        key,
                        "--socket",
                        socket,
                        "--pid-file",
                        socket + ".pid",
                        "--seed-file",
                        socket + ".seed")
                .start();
        Eventually.holds(() -> assertThat(host.launch("munge", "--no-input", "--socket", socket)
                        .run()
                        .status())
                .as(munged.err())
                .isZero());
        return munged;
    }

    @Override
    public void close() {
        started.forEach(Running::close);
        Scratch.delete(dir);
    }
}
