package org.gpulease.system.ssh;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.harness.Sshd.ANN;
import static org.gpulease.system.harness.Sshd.BOB;

import java.util.List;
import java.util.stream.IntStream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.FencedCluster;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.Sshd;
import org.gpulease.system.harness.TestNode;

/** Two hosts with a real sshd, all of whose GPUs go to one job of Bob's and two of Ann's, which have unequal shares. */
final class BusyCluster implements AutoCloseable {
    /** Prints its host and the GPUs that CUDA would show it. */
    static final String SEES = "/run/cuda-app -c";

    final FencedCluster cluster;
    final TestNode n1;
    final TestNode n2;
    final PretendJob bobs;
    final PretendJob first;
    final PretendJob second;

    BusyCluster(FencedCluster.Cgroups cgroups) {
        cluster = new FencedCluster(cgroups, "n1", "n2");
        n1 = cluster.node("n1");
        n2 = cluster.node("n2");
        Sshd.start(List.of(n1, n2));
        // Like rshd or an older sshd, n1's tells the hook nothing of the connection.
        Sshd.write(n1, "/etc/pam.d/sshd", Sshd.pamFile(Sshd.hookLine("/usr/bin/env -u SSH_CONNECTION", Sshd.HOOK)));
        cluster.start();
        bobs = submit(BOB, "40.head", "nodes=2:gpus=1", "n1", "n2");
        first = submit(ANN, "41.head", "nodes=n1:ppn=2:gpus=2+n2:gpus=1", "n1", "n1", "n2");
        second = submit(ANN, "42.head", "nodes=n1:gpus=1+n2:ppn=2:gpus=2", "n1", "n2", "n2");
        // The tests' daemons skip their warm-up, and the hook does not wait for code to be loaded.
        Eventually.holds(() ->
                assertThat(bobs.script("ssh n1 true; ssh n2 " + SEES).succeed()).isEqualTo(share(bobs, n2)));
    }

    PretendJob submit(String user, String id, String resources, String... nodeFile) {
        return cluster.mom().submitAs(user, id, resources, nodeFile).start();
    }

    /** A command of Ann's on n1, outside any job. */
    Launch login(String script) {
        return n1.bash(script).as(ANN);
    }

    /** What {@link #SEES} prints on the job's own GPUs, going by the daemon's books. */
    static String share(PretendJob job, TestNode node) {
        return gpus(node, "job=" + job.id());
    }

    static String all(TestNode node) {
        return gpus(node, "");
    }

    private static String gpus(TestNode node, String inLeases) {
        List<String> leases = node.column("leases");
        List<String> uuids = node.column("uuid");
        return IntStream.range(0, uuids.size())
                .filter(index -> leases.get(index).contains(inLeases))
                .mapToObj(uuids::get)
                .collect(joining(",", node.host().name() + " ", ""));
    }

    @Override
    public void close() {
        cluster.close();
    }
}
