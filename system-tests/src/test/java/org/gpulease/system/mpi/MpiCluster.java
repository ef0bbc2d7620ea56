package org.gpulease.system.mpi;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;

/** Hosts n1 and n2, with four GPUs each, that MPI can start ranks on. Jobs are root's, who alone can change hosts. */
final class MpiCluster implements AutoCloseable {
    private final Network network = new Network("n1", "n2");
    final TestNode n1 = new TestNode(network.host("n1"), StandIn.v100s(4));
    final TestNode n2 = new TestNode(network.host("n2"), StandIn.v100s(4));
    private final PretendMom mom = new PretendMom(n1, n2);
    private final Path ssh = n1.dir().resolve("ssh");
    private final List<PretendJob> jobs = new ArrayList<>();
    private int submitted;

    MpiCluster() {
        var entries = new StringBuilder();
        for (TestNode node : List.of(n1, n2)) {
            // A rank that comes by ssh knows of no run dir but the default.
            node.admin("sh", "-c", "mount -t tmpfs -o mode=755 run /run && ln -s \"$GPULEASE_RUN_DIR\" /run/gpulease")
                    .succeed();
            network.startMunge(node.host().name());
            node.start();
            entries.append("  %s) set -- '%s' \"$@\" ;;\n"
                    .formatted(
                            node.host().name(), String.join("' '", node.host().entry())));
        }
        Scratch.script(ssh, """
                #!/bin/sh
                # Like ssh, hands one command to a shell on the host, with none of the caller's environment.
                while [ "${1#-}" != "$1" ]; do shift; done
                host=$1
                shift
                set -- env -i -C / HOME=/ PATH=/usr/bin:/bin sh -c "$*"
                case $host in
                %s  *) exit 255 ;;
                esac
                exec "$@"
                """.formatted(entries));
    }

    /** A job whose prologue has run. */
    PretendJob start(String resources, String... nodeFile) {
        return submit(resources, nodeFile).start();
    }

    PretendJob submit(String resources, String... nodeFile) {
        PretendJob job = mom.submitAs("root", ++submitted + "[1].head", resources, nodeFile);
        jobs.add(job);
        return job;
    }

    Launch script(PretendJob job, Mpi mpi, String text) {
        return job.script(text)
                .env(mpi.environment())
                .env("HOSTNAME", "n1")
                .env("PBS_O_WORKDIR", n1.dir())
                .env("OMPI_MCA_plm_rsh_agent", ssh)
                .env("PRTE_MCA_plm_ssh_agent", ssh)
                .env("HYDRA_LAUNCHER", "ssh")
                .env("HYDRA_LAUNCHER_EXEC", ssh);
    }

    /** Ends all jobs, after which nothing may be left. */
    void endJobs() {
        jobs.forEach(PretendJob::end);
        jobs.clear();
        n1.awaitClean();
        n2.awaitClean();
    }

    @Override
    public void close() {
        try (network;
                n1;
                n2) {
            endJobs();
        }
    }
}
