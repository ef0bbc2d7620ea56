package org.gpulease.system.torque;

import static org.assertj.core.api.Assertions.assertThat;

import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.Test;

/** Which jobs have Open MPI start their ranks through gpulease-rank. */
class RankAgentIT {
    private static String agentOf(PretendJob job) {
        return job.start().script("echo ${OMPI_MCA_orte_fork_agent-none}").succeed();
    }

    @Test
    void jobsThatUseGpusOnSeveralHostsDo() {
        try (var network = new Network("n1", "n2").withMunge();
                var first = new TestNode(network.host("n1"), StandIn.v100s(2));
                var second = new TestNode(network.host("n2"), StandIn.v100s(2))) {
            var mom = new PretendMom(first, second);
            first.start();
            second.start();
            String agent = Tree.HOME.resolve("libexec/gpulease-rank").toString();
            assertThat(agentOf(mom.submit("1.head", "nodes=2:gpus=1", "n1", "n2")))
                    .isEqualTo(agent + " 1.head");
            assertThat(agentOf(mom.submit("2.head", "nodes=2", "n1", "n2").withScript("X=`gpu-free`")))
                    .isEqualTo(agent + " 2.head");
            assertThat(agentOf(mom.submit("3.head", "nodes=2", "n1", "n2"))).isEqualTo("none");
            assertThat(agentOf(mom.submit("4.head", "nodes=1:gpus=1", "n1"))).isEqualTo("none");
        }
    }
}
