package org.gpulease.system.mpi;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The gpufile program, with no daemon. */
class GpuFileIT {
    private static final String HERE = Launch.of("uname", "-n").succeed();

    @TempDir
    Path dir;

    private Launch inJob(String gpuFile, Object... command) {
        return Launch.of(Stream.concat(Stream.of("env"), Stream.of(command)).toArray())
                .in(dir)
                .env("PATH", Tree.HOME.resolve("bin") + ":/usr/bin:/bin")
                .env("HOME", dir)
                .env("PBS_GPUFILE", Scratch.write(dir.resolve("gpus"), gpuFile));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "n1-gpu12                       | n1         | 12    | 1",
                "n1-gpu0 n1-gpu1                | n1         | 0,1   | 2",
                "n1-gpu2 n1-gpu1 n1-gpu0        | n1         | 0,1,2 | 3",
                "gpu-2-16-gpu1 lab-gpu01-gpu3   | gpu-2-16   | 1     | 2",
                "gpu-2-16-gpu1 lab-gpu01-gpu3   | lab-gpu01  | 3     | 2",
                "n1-gpu0 n2-gpu3                | n2         | 3     | 2",
                "n1-gpu0 n10-gpu3               | n1         | 0     | 2",
                "n1.ib.example-gpu2 n10-gpu3    | n1.example | 2     | 2"
            })
    void givesAHostsDevicesAndTheJobsRanks(String lines, String host, String devices, String ranks) {
        String answers = inJob(lines.replace(' ', '\n'), "sh", "-c", "gpufile --host $0 devices && gpufile ranks", host)
                .succeed();

        assertThat(answers.lines()).containsExactly(devices, ranks);
    }

    @Test
    void writesAHostFileGroupedByHost() {
        assertThat(inJob("\uFEFFn2-gpu1\r\nn1-gpu0\r\n\r\nn2-gpu0\r\n", "gpufile", "hostfile")
                        .run())
                .isEqualTo(new Result(0, "n2\nn2\nn1\n", ""));
    }

    @Test
    void readsAPipe() {
        assertThat(inJob("n1-gpu0\nn2-gpu0\n", "sh", "-c", "cat gpus | gpufile --file /dev/stdin ranks")
                        .succeed())
                .isEqualTo("2");
    }

    @Test
    void knowsItsHostByTheKernelOrAnAlias() {
        assertThat(inJob("other-gpu0\n" + HERE + "-gpu3\n", "HOSTNAME=other", "gpufile", "devices")
                        .succeed())
                .isEqualTo("3");

        String aliased = HERE.replace('.', '-') + "-v11";
        Result unknown = inJob(aliased + "-gpu2\n", "gpufile", "devices").run();
        assertThat(unknown.out()).isEqualTo("-1\n");
        assertThat(unknown.err()).contains(aliased, "GPULEASE_HOST_ALIASES");
        assertThat(inJob(aliased + "-gpu2\n", "GPULEASE_HOST_ALIASES=" + HERE + "=" + aliased, "gpufile", "devices")
                        .succeed())
                .isEqualTo("2");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "PBS_GPUFILE=missing gpufile devices            | 1 | missing does not exist",
                "PBS_GPUFILE= gpufile devices                   | 1 | PBS_GPUFILE is not set",
                "gpufile --file /dev/null devices               | 1 | lists no GPU",
                "gpufile --file /dev/zero devices               | 1 | limit of 16 MiB",
                "gpufile --file /proc/version devices           | 1 | line 1",
                "gpufile --host n1 devices                      | 1 | could be any of n1.a, n1.b",
                "gpufile --hots n1 devices                      | 2 | --hots",
                "gpufile devices --host                         | 2 | --host",
                "gpufile devices n1                             | 2 | is one word too many",
                "ulimit -v 200000; gpufile --host n1.a devices  | 1 | ulimit -v 200000"
            })
    void failsWithNoGpuAndACause(String command, int status, String cause) {
        Result result = inJob("n1.a-gpu0\nn1.b-gpu0\n", "bash", "-c", command).run();

        assertThat(result.out()).isEqualTo("-1\n");
        assertThat(result.status()).isEqualTo(status);
        assertThat(result.err()).contains(cause).doesNotContain("Exception");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"bash | \"$(%s)\"", "dash | $(%s)", "tcsh | `%s`", "fish | (%s)"})
    void envSpeaksTheCallersLanguageAndFailsSafe(String shell, String substitution) {
        Path noJava = Scratch.script(dir.resolve("broken/bin/java"), "#!/bin/sh\nexit 1\n");
        String script = Stream.of(
                        "gpufile env",
                        "gpufile --file none env",
                        "timeout 60 gpufile env",
                        "env JAVA_HOME=" + noJava.getParent().getParent() + " gpufile env")
                .map(call ->
                        "eval " + substitution.formatted(call) + "\necho $CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER\n")
                .collect(joining());

        Result result = inJob(HERE + "-gpu1\n" + HERE + "-gpu3\n", shell, Scratch.write(dir.resolve("script"), script))
                .env("SHELL", "/bin/false")
                .run();

        assertThat(result.lines())
                .as(result.err())
                .containsExactly("1,3 PCI_BUS_ID", "-1 PCI_BUS_ID", "1,3 PCI_BUS_ID", "-1 PCI_BUS_ID");
    }

    @Test
    void envTakesANamedShellAndCorrectsContainersCopies() {
        assertThat(inJob("n1-gpu1\n", "gpufile", "--host=n1", "--shell", "csh", "env")
                        .env("APPTAINERENV_CUDA_VISIBLE_DEVICES", "0")
                        .run()
                        .lines())
                .containsExactly(
                        "setenv CUDA_VISIBLE_DEVICES 1;",
                        "setenv CUDA_DEVICE_ORDER PCI_BUS_ID;",
                        "setenv APPTAINERENV_CUDA_VISIBLE_DEVICES 1;");
    }

    @Test
    void readsALargeFileInAJobsEnvironment() {
        String large = IntStream.range(0, 1_000_000)
                .mapToObj(gpu -> "node" + gpu / 8 + "-gpu" + gpu % 8 + "\n")
                .collect(joining());

        Result result = inJob(
                        large, "bash", "-c", "ulimit -v 1000000; f=$'\\303\\251'; mv gpus $f; gpufile --file $f ranks")
                .env("LC_ALL", "C")
                .env("_JAVA_OPTIONS", "-Xms8g -XX:+UseG1GC")
                .run();

        assertThat(result).isEqualTo(new Result(0, "1000000\n", ""));
    }

    /** As on RHEL 7. */
    @ParameterizedTest
    @ValueSource(strings = {"C", "en_US.UTF-8"})
    void readsANameThatIsNotAsciiWithoutTheLocaleCUtf8(String language) {
        assumeTrue(Launch.ROOT);
        String script = """
                mkdir locales && cp -r /usr/lib/locale/C.utf8 locales/en_US.utf8 && mount --bind locales /usr/lib/locale &&
                  f=$'\\303\\251' && cp gpus $f && LANG=%s gpufile --file $f ranks; status=$?; rm $f; exit $status""";
        assertThat(inJob("n1-gpu0\n", "unshare", "-m", "bash", "-c", script.formatted(language))
                        .run())
                .isEqualTo(new Result(0, "1\n", ""));
    }

    @ParameterizedTest
    @ValueSource(strings = {"gpufile", "gpu-mpirun"})
    void helpShowsAnExample(String program) {
        assertThat(inJob("", program, "--help").succeed()).contains("Examples:", "pmemd.cuda.MPI");
    }
}
