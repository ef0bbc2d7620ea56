package org.gpulease.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Running;

/** An interactive job, on a terminal that script(1) provides. */
final class Terminal {
    private static final Pattern WAITING = Pattern.compile("waiting for job (\\S+) to start");

    private final Running qsub;
    private final BatchJob job;

    Terminal(TorqueCluster cluster, String resources) {
        qsub = cluster.user("script", "-qefc", "qsub -I -l " + resources, "/dev/null")
                .start();
        Matcher waiting = WAITING.matcher(qsub.awaitLines(1).get(0));
        assertThat(waiting.find()).as(qsub.out()).isTrue();
        job = new BatchJob(cluster, waiting.group(1));
    }

    BatchJob job() {
        return job;
    }

    /** Waits for the job's shell, and types the script and then "exit". */
    void type(String script) {
        Eventually.holds(() -> assertThat(qsub.out()).containsPattern("(?s)ready.*\\$ "));
        qsub.type(script + "exit");
    }

    /** Waits for the job's end, and gives all that the terminal showed. */
    String awaitEnd() {
        Eventually.holds(() -> assertThat(qsub.out()).contains("completed"));
        return qsub.succeed();
    }
}
