package org.gpulease.system.harness;

import java.nio.file.Path;
import java.util.List;

/**
 * A real sshd with PAM on hosts of a {@link Network}, where root, {@link #ANN} and {@link #BOB} log in with no question
 * asked. The users and all configuration exist only in those hosts' mount namespaces. Each host needs a private /run.
 */
public final class Sshd {
    public static final String ANN = "ann";
    public static final String BOB = "bob";
    public static final Path HOOK = Tree.HOME.resolve("libexec/ssh/adopt");

    private Sshd() {}

    /** A PAM file in the order of Debian's, with these lines where set-up puts its own. */
    public static String pamFile(String ours) {
        return """
                auth required pam_permit.so
                account required pam_permit.so
                session required pam_permit.so
                %ssession required pam_env.so user_readenv=1 readenv=0 conffile=/dev/null # the site's
                """.formatted(ours);
    }

    /** The line that set-up writes. */
    public static String hookLine(Object... programAndArguments) {
        var line = new StringBuilder("session optional pam_exec.so quiet type=open_session");
        List.of(programAndArguments).forEach(word -> line.append(' ').append(word));
        return line + " # gpulease setup\n";
    }

    /** Writes a file as the host sees it. */
    public static void write(TestNode node, String file, String text) {
        node.admin("sh", "-c", "printf %s \"$1\" >\"$0\"", file, text).succeed();
    }

    /** Starts one on each node, with the hook in place. They end with their nodes. */
    public static void start(List<TestNode> nodes) {
        start(nodes, Path.of("/etc/passwd"));
    }

    /** Like {@link #start(List)}, for hosts whose other users are in this file. */
    public static void start(List<TestNode> nodes, Path passwd) {
        Path dir = nodes.get(0).dir().resolve("ssh");
        // Tests that run at once need different uids; see Launch.USER.
        int uid = 54400 + 2 * Integer.getInteger("gpulease.fork", 0);
        Scratch.write(dir.resolve("passwd"), """
                root:*:0:0::%1$s:/bin/bash
                sshd:*:54399:65534::/:/bin/false
                ann:*:%2$d:65534::%1$s/ann:/bin/bash
                bob:*:%3$d:65534::%1$s/bob:/bin/bash
                """.formatted(dir, uid, uid + 1) + Scratch.read(passwd));
        Launch.of("sh", "-ec", """
                ssh-keygen -q -t ed25519 -N '' -f host-key
                ssh-keygen -q -t ed25519 -N '' -f key
                chown 54399 key; chmod 644 key
                install -d -o $0 ann; install -d -o $(($0 + 1)) bob
                """, uid).in(dir).succeed();
        List<Running> servers = nodes.stream().map(node -> start(node, dir)).toList();
        servers.forEach(server -> server.awaitErr("Server listening on 0.0.0.0"));
    }

    private static Running start(TestNode node, Path dir) {
        node.admin("sh", "-ec", "mount --bind $0/passwd /etc/passwd; mkdir -p /run/sshd", dir)
                .succeed();
        write(node, "/etc/pam.d/sshd", pamFile(hookLine(HOOK, node.runDir())));
        write(node, "/etc/ssh/sshd_config", """
                UsePAM yes
                HostKey %1$s/host-key
                AuthorizedKeysFile %1$s/key.pub
                StrictModes no
                PidFile none
                SetEnv PATH=%2$s/bin:/usr/bin:/bin JAVA_HOME=%3$s
                """.formatted(dir, Tree.HOME, System.getProperty("java.home")));
        write(node, "/etc/ssh/ssh_config", """
                IdentityFile %s/key
                KexAlgorithms curve25519-sha256
                StrictHostKeyChecking no
                UserKnownHostsFile /dev/null
                BatchMode yes
                LogLevel error
                """.formatted(dir));
        return node.admin("sh", "-c", "exec \"$(command -v sshd)\" -D -e").start();
    }
}
