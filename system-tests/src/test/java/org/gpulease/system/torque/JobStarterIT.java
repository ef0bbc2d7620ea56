package org.gpulease.system.torque;

import static org.assertj.core.api.Assertions.assertThat;

import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The job starter reads files alone, so no daemon runs here. */
class JobStarterIT {
    private static final String SHOW = "echo ${CUDA_VISIBLE_DEVICES-unset} ${CUDA_DEVICE_ORDER-unset}"
            + " ${APPTAINERENV_CUDA_VISIBLE_DEVICES-unset} ${SINGULARITYENV_CUDA_VISIBLE_DEVICES-unset}";

    private final TestNode node = new TestNode(1);
    private final PretendJob job = new PretendMom(node).submit("7[2].head", "nodes=1", "n1");

    @AfterEach
    void close() {
        node.close();
    }

    private void write(String extension, String line) {
        Scratch.write(node.runDir().resolve("jobs/7[2].head." + extension), "GPULEASE_FORMAT=1\n" + line + "\n");
    }

    private void momConfig(String text) {
        Scratch.write(PretendMom.spool(node).resolve("mom_priv/config"), text);
    }

    @Test
    void aGrantReplacesWhatTorqueOrTheUserSet() {
        write("env", "CUDA_VISIBLE_DEVICES=1,3");
        assertThat(job.script(SHOW).env("CUDA_VISIBLE_DEVICES", "1,0,1,0").succeed())
                .isEqualTo("1,3 PCI_BUS_ID 1,3 1,3");
    }

    @Test
    void aJobWithoutAGrantSeesNoGpu() {
        Result result = job.script(SHOW)
                .env("CUDA_VISIBLE_DEVICES", 7)
                .env("APPTAINERENV_CUDA_VISIBLE_DEVICES", 7)
                .run();
        assertThat(result).isEqualTo(new Result(0, "-1 PCI_BUS_ID unset unset\n", ""));
    }

    @Test
    void theMarkerLeavesAloneOnlyJobsWithoutAGrant() {
        Scratch.write(node.runDir().resolve("leave-alone"), "");
        assertThat(job.script(SHOW).succeed()).isEqualTo("unset unset unset unset");
        write("env", "CUDA_VISIBLE_DEVICES=2");
        assertThat(job.script(SHOW).succeed()).isEqualTo("2 PCI_BUS_ID 2 2");
    }

    @Test
    void aJobIdIsNoPathAndAValueIsNoCode() {
        write("env", "CUDA_VISIBLE_DEVICES=$(touch ran)\nLD_PRELOAD=x");
        assertThat(job.script("echo \"$CUDA_VISIBLE_DEVICES ${LD_PRELOAD-unset}\"")
                        .succeed())
                .isEqualTo("$(touch ran) unset");
        assertThat(job.script(SHOW).env("PBS_JOBID", "../jobs/" + job.id()).succeed())
                .startsWith("-1 ");
        assertThat(node.dir().resolve("ran")).doesNotExist();
    }

    @Test
    void stdinArgumentsFunctionsAndStatusPassThrough() {
        Result result = job.task("n1", "bash", "-c", "cat; printf '<%s>' \"$@\"; module; exit 9", "-", "", "a b", "*")
                .env("BASH_FUNC_module%%", "() { echo loaded; }")
                .start()
                .type("script")
                .finish();
        assertThat(result).isEqualTo(new Result(9, "script\n<><a b><*>loaded\n", ""));
    }

    @Test
    void onlyTheJobsOwnShellIsALoginShell() {
        momConfig("$logevent 255\n");
        assertThat(job.script("echo $0").run().lines()).last().isEqualTo("-bash");
        assertThat(job.task("n1", "/bin/bash", "-c", "echo $0").succeed()).isEqualTo("/bin/bash");
        // A launcher may hand a task the whole of the job's environment, PBS_TASKNUM included.
        assertThat(job.script(PretendMom.hook("job-starter") + " /bin/bash -c 'echo $0'")
                        .run()
                        .lines())
                .last()
                .isEqualTo("/bin/bash");
    }

    @Test
    void aSiteThatTurnedLoginShellsOffGetsNone() {
        momConfig("$pbsserver head\r\n  $source_login_batch   False");
        assertThat(job.script("echo $0").succeed()).isEqualTo("/bin/bash");
        assertThat(job.interactive().script("echo $0").run().lines()).last().isEqualTo("-bash");
    }

    @Test
    void theLastReadableLineOnLoginShellsWins() {
        momConfig("$source_login_batch off\n$source_login_batch on # again\n$source_login_batch offer");
        assertThat(job.script("echo $0").succeed()).isEqualTo("-bash");
    }

    @Test
    void theRankAgentYieldsToTheUsersOwnButNotToAnotherJobs() {
        String show = "echo \"${OMPI_MCA_orte_fork_agent-unset}|${PRTE_MCA_odls_base_exec_agent-unset}\"";
        String inherited = "/x/libexec/gpulease-rank 6.head";
        assertThat(job.script(show).env("OMPI_MCA_orte_fork_agent", inherited).succeed())
                .isEqualTo("unset|unset");
        write("starter", "GPULEASE_RANK_AGENT=/x/libexec/gpulease-rank");
        assertThat(job.script(show)
                        .env("OMPI_MCA_orte_fork_agent", "mine")
                        .env("PRTE_MCA_odls_base_exec_agent", inherited)
                        .succeed())
                .isEqualTo("mine|/x/libexec/gpulease-rank 7[2].head");
    }

    @Test
    void theUsersFileLimitIsInBytesInEveryModeOfBash() {
        write("starter", "GPULEASE_FILE_BYTES=1048576");
        String show = "grep 'Max file size' /proc/self/limits";
        assertThat(job.script(show).succeed()).matches("Max file size +1048576 +1048576 +bytes");
        assertThat(job.script(show).env("POSIXLY_CORRECT", 1).succeed()).contains(" 1048576 ");
    }
}
