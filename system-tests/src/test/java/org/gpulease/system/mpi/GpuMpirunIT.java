package org.gpulease.system.mpi;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Objects;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What gpu-mpirun and its wrapper do with a GPU file, and with no daemon. */
class GpuMpirunIT {
    @TempDir
    Path dir;

    private Launch bash(String gpuFile, String script) {
        return Launch.of("bash", "-c", script)
                .in(dir)
                .env("PATH", dir + ":" + Tree.HOME.resolve("bin") + ":/usr/bin:/bin")
                .env("GPULEASE_RUN_DIR", dir)
                .env("PBS_JOBID", "7.head")
                .env("PBS_GPUFILE", Scratch.write(dir.resolve("gpus"), gpuFile));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "mpirun | mpirun (Open MPI) 5.0.11 | mpirun -np 3 --hostfile HOSTFILE --map-by slot --bind-to none"
                        + " --oversubscribe -x PATH | OMPI_COMM_WORLD_LOCAL_RANK | a slots=2,b slots=1",
                "mpiexec | HYDRA build details: | mpiexec -n 3 -machinefile HOSTFILE | MPI_LOCALRANKID | a,a,b",
                "mpirun | Intel(R) MPI Library | mpirun -n 3 -machinefile HOSTFILE | MPI_LOCALRANKID | a,a,b",
                "mpirun_rsh | | mpirun_rsh -export -np 3 -hostfile HOSTFILE | MV2_COMM_WORLD_LOCAL_RANK | a,a,b",
                "srun | | env -u SLURM_NTASKS_PER_NODE SLURM_HOSTFILE=HOSTFILE srun -n 3 -m arbitrary -O"
                        + " | SLURM_LOCALID | a,a,b"
            })
    void dryRunShowsEachLaunchersCommand(String name, String banner, String command, String localRank, String hosts) {
        Scratch.script(dir.resolve(name), "#!/bin/sh\necho '" + banner + "'\n");

        String shown = bash(
                        "a-gpu3\nb-gpu0\na-gpu1\n",
                        "gpu-mpirun --dry-run --one-per-rank --launcher-arg -v --launcher " + name + " md -np 9 --help")
                .succeed();

        assertThat(shown)
                .isEqualTo(
                        "%s -v %s --devices=a=1,3+b=0 --one-by=%s 7.head md -np 9 --help\n# HOSTFILE:\n%s",
                        command, Tree.HOME.resolve("libexec/gpulease-rank"), localRank, hosts.replace(',', '\n'));
    }

    /** Prints the bytes that arrive directly, and then those that arrive through the launcher. */
    private static String comparingArguments(String options) {
        return """
                set -- 'a b' '' : -- @gpus '$x' '${env:HOME}' "'" '"q"' '*' 'a\\n' %41 % $'\\303\\251\\377\\n' \\
                  --tune x --map-by core -mca a b -np 3 --dry-run
                sh -c 'printf "%s\\0" "$@" | od -An -v -tx1 -w999' sh "$@"
                gpu-mpirun OPTIONS sh -c 'printf "%s\\0" "$@" | od -An -v -tx1 -w999' sh "$@"
                """.replace("OPTIONS", options);
    }

    @ParameterizedTest
    @EnumSource
    void argumentsArriveByteForByte(Mpi mpi) {
        Result result = bash("localhost-gpu1\n", comparingArguments(""))
                .env(mpi.environment())
                .run();

        assertThat(result.lines())
                .as(result.err())
                .hasSize(2)
                .containsOnly(result.lines().get(0));
    }

    @Test
    void argumentsSurviveALauncherThatPastesThemIntoAShellCommand() {
        Scratch.script(dir.resolve("mpirun_rsh"), "#!/bin/sh\nshift 5\nexec sh -c \"$*\"\n");

        Result result = bash("localhost-gpu1\n", comparingArguments("--launcher mpirun_rsh"))
                .env("LC_ALL", "C.UTF-8")
                .run();

        assertThat(result.lines())
                .as(result.err())
                .hasSize(2)
                .containsOnly(result.lines().get(0));
    }

    @ParameterizedTest
    @EnumSource
    void stdinAndTheExitStatusPassThrough(Mpi mpi) {
        Result result = bash("localhost-gpu1\n", "echo 42 | gpu-mpirun sh -c 'read status; exit $status'")
                .env(mpi.environment())
                .run();

        assertThat(result.status()).as("%s", result).isEqualTo(42);
    }

    @ParameterizedTest
    @EnumSource
    void becomesTheLauncherAndLeavesNoFile(Mpi mpi) {
        Path temporary = Scratch.write(dir.resolve("tmp/other"), "").getParent();
        try (Running launcher = bash("localhost-gpu1\n", "exec gpu-mpirun sh -c 'echo $$; exec sleep 100'")
                .env(mpi.environment())
                .env("TMPDIR", temporary)
                .start()) {
            long rank = Long.parseLong(launcher.awaitLines(1).get(0));
            ProcessHandle process = ProcessHandle.of(launcher.pid()).orElseThrow();

            assertThat(process.info().command().orElseThrow()).containsAnyOf("orterun", "prte", "hydra");
            assertThat(process.descendants().flatMap(child -> child.info().command().stream()))
                    .noneMatch(program -> program.endsWith("/java"));
            assertThat(temporary).isDirectoryNotContaining("glob:**/tmp.*");

            launcher.signal("TERM");
            launcher.finish();
            Eventually.holds(() -> assertThat(Scratch.read(Path.of("/proc/" + rank + "/cmdline")))
                    .isEmpty());
        }
    }

    @Test
    void startsUnderAJobsMemoryLimitAndWhileTheDaemonIsDown() {
        Scratch.script(dir.resolve("mpirun_rsh"), "#!/bin/sh\nshift 5\nexec \"$@\"\n");

        Result result = bash(
                        "localhost-gpu1\n",
                        "ulimit -v 1000000; gpu-mpirun --launcher mpirun_rsh -np 2 printenv CUDA_VISIBLE_DEVICES")
                .run();

        assertThat(result.out()).as(result.err()).isEqualTo("1\n");
        assertThat(result.err()).contains("not running", "going on with the mode as it is");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "gpu-mpirun                                              | 2  | PROGRAM",
                "gpu-mpirun -np 0 md                                     | 2  | '0' is not a number from 1",
                "gpu-mpirun --launcher srun pmemd.cuda.MPI -ng x         | 2  | number of replicas",
                "gpu-mpirun --launcher none md                           | 1  | load the MPI module",
                "gpu-mpirun --launcher env md                            | 1  | env is not the launcher",
                "PBS_GPUFILE=/dev/null gpu-mpirun --launcher srun md     | 1  | lists no GPU",
                "TMPDIR=none gpu-mpirun md                               | 1  | set TMPDIR",
                "rm gpus; gpu-mpirun --launcher srun --dry-run md        | 1  | no GPUs yet",
                "rm gpus; gpu-mpirun --launcher srun md                  | 69 | not running"
            })
    void refusesWithACause(String command, int status, String cause) {
        Result result = bash("n1-gpu0\n", command).run();

        assertThat(result.status()).as("%s", result).isEqualTo(status);
        assertThat(result.out()).isEmpty();
        assertThat(result.err()).contains(cause).doesNotContain("Exception");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "                          | 7.head                                  | 1,3",
                "CUDA_VISIBLE_DEVICES=3    | 7.head                                  | 3",
                "CUDA_VISIBLE_DEVICES=0,1  | 7.head                                  | 1,3",
                "CUDA_VISIBLE_DEVICES=-1   | 7.head                                  | 1,3",
                "CUDA_VISIBLE_DEVICES=0    | 8.head                                  | -1",
                "HOSTNAME=a                | --devices=a=0+${H}0=4+${H^^}.ib=2 7.head | 2",
                "                          | --devices=a=0+$H-v11=1,3 7.head         | 1,3",
                "R=5                       | --devices=4,5,6 --one-by=R 7.head       | 6"
            })
    void aRankGetsItsHostsValue(String inherited, String arguments, String expected) {
        Scratch.write(dir.resolve("jobs/7.head.env"), "GPULEASE_FORMAT=1\nCUDA_VISIBLE_DEVICES=1,3\n");

        assertThat(rank(inherited, arguments).succeed()).isEqualTo(expected + "\nPCI_BUS_ID");
    }

    @Test
    void aRankOnAnUnknownHostDoesNotRun() {
        Result result = rank("", "--devices=a=0+b=1 7.head").run();

        assertThat(result.out()).isEmpty();
        assertThat(result.status()).isOne();
        assertThat(result.err()).contains("has no GPU of this job");
    }

    @Test
    void aRankWithoutGpusIsLeftAloneWhereTheSiteSaysSo() {
        Scratch.write(dir.resolve("leave-alone"), "");

        assertThat(rank("CUDA_VISIBLE_DEVICES=2", "7.head").run().out()).isEqualTo("2\n");
    }

    private Launch rank(String inherited, String arguments) {
        return bash(
                "",
                "H=$(hostname -s); %s %s %s printenv CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER"
                        .formatted(
                                Objects.toString(inherited, ""),
                                Tree.HOME.resolve("libexec/gpulease-rank"),
                                arguments));
    }
}
