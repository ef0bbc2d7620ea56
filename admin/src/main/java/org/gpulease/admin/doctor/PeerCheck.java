package org.gpulease.admin.doctor;

import static org.gpulease.batch.doctor.Finding.word;

import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.batch.doctor.Member;
import org.gpulease.peer.Message;
import org.gpulease.peer.MungeClient;
import org.gpulease.peer.PeerClient;
import org.gpulease.server.threads.Threads;

/** Pings daemons as a job's first host would reach them, which tries the name, the port, the key and the clock. */
record PeerCheck(PeerClient client, int port, InstantSource clock) {
    static final Duration ALLOWED = Duration.ofSeconds(8);

    /** A node sets a refused job's start as little as 15 s ahead, by its own clock. */
    private static final Duration MOST_SKEW = Duration.ofSeconds(5);

    private static final String SET_CLOCKS = "on both hosts: systemctl enable --now chronyd && chronyc makestep";

    /** Whether this node's own daemon has opened its port. */
    List<Finding> own(String name) {
        return List.of(ask(name)
                .join()
                .map(fault -> Finding.fail(
                        fault.text(),
                        "ss -tlnp 'sport = :%d'  # free the port if another program has it, or set peer-port everywhere"
                                .formatted(port)))
                .orElse(Finding.ok("gpuleased listens for other nodes on TCP port " + port)));
    }

    List<Finding> cluster(List<Member> nodes) {
        List<CompletableFuture<Optional<Finding>>> asked = nodes.stream()
                .map(node -> ask(node.name()).thenApply(fault -> fault.map(found -> excused(node, found))))
                .toList();
        List<Finding> findings = new ArrayList<>();
        List<String> sound = new ArrayList<>();
        for (int at = 0; at < nodes.size(); at++) {
            String name = nodes.get(at).name();
            asked.get(at).join().ifPresentOrElse(findings::add, () -> sound.add(name));
        }
        if (!sound.isEmpty()) {
            findings.add(0, Finding.ok("port, MUNGE key and clock are right on " + Finding.some(sound)));
        }
        return findings;
    }

    /** No GPU job needs an answer from a node that its batch system does not use, or that has no GPU. */
    private static Finding excused(Member node, Finding fault) {
        if (!node.isUp()) {
            return Finding.warn(fault.text() + "; " + node.batchSystem() + " has it down or offline", fault.remedy());
        }
        return node.hasGpus()
                ? fault
                : Finding.warn(fault.text() + "; " + node.batchSystem() + " knows of no GPU there", fault.remedy());
    }

    /** Gives the fault, if there is one. */
    private CompletableFuture<Optional<Finding>> ask(String host) {
        long sentMillis = clock.millis();
        return client.ask(host, new Message.Ping(), Message.Pong.class, ALLOWED)
                .thenApply(reply -> judge(host, reply.clockMillis(), sentMillis))
                .exceptionally(thrown -> Optional.of(explain(host, Threads.explain(thrown))));
    }

    /** The peer read its clock at some time during the exchange, so a slow exchange is never taken for a skew. */
    private Optional<Finding> judge(String host, long theirs, long sentMillis) {
        long aheadMillis = theirs - clock.millis();
        Duration skew = Duration.ofMillis(Math.max(aheadMillis, sentMillis - theirs));
        return skew.compareTo(MOST_SKEW) > 0
                ? Optional.of(Finding.fail(
                        "the clock of %s is %d s %s this host's"
                                .formatted(host, skew.toSeconds(), aheadMillis > 0 ? "ahead of" : "behind"),
                        SET_CLOCKS))
                : Optional.empty();
    }

    /** Replaces the error's remedy, which is worded for a job's owner, with commands for the admin. */
    private Finding explain(String host, String message) {
        if (message.contains("was not understood")) {
            return Finding.fail(
                    host + " runs a gpulease that this one does not understand",
                    "install the same release on all nodes");
        }
        Finding told = Finding.fail(message);
        String remedy = told.remedy().replace("ask the admin to ", "");
        if (remedy.contains("same MUNGE key")) {
            remedy = "scp -p /etc/munge/munge.key %s && ssh %s systemctl restart munge"
                    .formatted(word(host + ":/etc/munge/"), word(host));
        } else if (remedy.contains("clocks")) {
            remedy = SET_CLOCKS;
        } else if (remedy.contains("TCP port")) {
            remedy = "on %s: gpuleased doctor && firewall-cmd --permanent --add-port=%d/tcp && firewall-cmd --reload"
                    .formatted(host, port);
        }
        return Finding.fail(told.text(), remedy);
    }

    /** What is wrong with this host's MUNGE, if anything. */
    static Optional<Finding> munge(Optional<Path> socket) {
        return MungeClient.tryMunge(socket)
                .map(Finding::fail)
                .map(fault -> Finding.fail(
                        fault.text(),
                        fault.text().contains("libmunge")
                                ? "dnf install munge  # or apt; then copy /etc/munge/munge.key from another node, and start it"
                                : "systemctl enable --now munge  # " + fault.remedy()));
    }
}
