package org.gpulease.torque.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.batch.doctor.Finding.Level.FAIL;
import static org.gpulease.batch.doctor.Finding.Level.OK;
import static org.gpulease.batch.doctor.Finding.Level.WARN;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.torque.site.TorqueHost;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Breaks a sound node, sees the fault named, runs the printed remedy, and sees the node sound again. */
class NodeChecksTest {
    @TempDir
    Path dir;

    private TorqueHost host;
    private Scripts scripts;

    @BeforeEach
    void makeASoundNode() throws Exception {
        assumeTrue(System.getProperty("user.name").equals("root"), "hooks must be root's");
        host = new TorqueHost(
                dir.resolve("it's spool"),
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                Optional.empty());
        scripts = new Scripts(dir.resolve("tree"));
        Files.createDirectories(host.momPriv());
        shell("""
                umask 022 && mkdir -p "$T"
                for name in prologue epilogue job-starter capacity; do echo "echo our $name" >"$T/$name"; done
                chmod -R 755 ../..
                ln -s "$T/prologue" . && cp -p "$T/epilogue" .
                printf '$job_starter %s\\r\\ngpulease\\t!%s # ours\\n' "$T/job-starter" "$T/capacity" >config
                """);
    }

    private void shell(String script) throws Exception {
        var builder =
                new ProcessBuilder("sh", "-ec", script).directory(host.momPriv().toFile());
        builder.environment().put("T", scripts.named("").toString());
        Process shell = builder.redirectErrorStream(true).start();
        String said = new String(shell.getInputStream().readAllBytes(), UTF_8);
        assertThat(shell.waitFor()).as(said).isZero();
    }

    private List<Finding> faults() throws IOException {
        var mom = new MomCheck(host, host.momConfig(), scripts);
        return Stream.of(
                        new HookCheck(host.momPriv(), host.momConfig(), scripts, Path.of("/run/gpulease")).run(),
                        mom.starter(),
                        mom.capacity())
                .flatMap(List::stream)
                .filter(finding -> finding.level() != OK)
                .toList();
    }

    static Stream<Arguments> mendable() {
        return Stream.of(
                Arguments.of("chmod 775 prologue", FAIL, "/prologue (uid 0, mode 775)"),
                Arguments.of("chmod 757 epilogue", FAIL, "/epilogue (uid 0, mode 757)"),
                Arguments.of("chmod 644 epilogue", FAIL, "/epilogue (uid 0, mode 644)"),
                Arguments.of("chown 7 epilogue", FAIL, "/epilogue (uid 7, mode 755)"),
                Arguments.of("install -m 700 /dev/null prologue.user", FAIL, "prologue.user (uid 0, mode 700)"),
                Arguments.of("install -m 777 /dev/null epilogue.parallel", FAIL, "epilogue.parallel (uid 0"),
                Arguments.of("mkdir prologue.parallel", FAIL, "is not a file"),
                Arguments.of("echo '$reduce_prolog_checks true' >>config; chmod 666 epilogue", FAIL, "mode 666"),
                Arguments.of("echo '$reduce_prolog_checks yes' >>config; chmod 777 epilogue", FAIL, "mode 777"),
                Arguments.of("printf '$prologalarm 10\\n$prologalarm 0\\n' >>config", FAIL, "$prologalarm 10"),
                Arguments.of(
                        "printf '$job_starter_run_privileged %s\\n' on disabled >>config", FAIL, "jobs run as root"),
                Arguments.of("chmod 777 $T/epilogue", FAIL, "cannot safely run"),
                Arguments.of(
                        "install -D -m 644 /dev/null ../mom_priv.site/prologue",
                        FAIL,
                        ".site/prologue (uid 0, mode 644)"),
                Arguments.of("chmod 664 config", FAIL, "pbs_mom ignores"),
                Arguments.of("touch prologue.bak", WARN, "qsub -T bak runs"),
                Arguments.of("touch 'epilogue.$(exit 1) x'", WARN, "in place of the epilogue"),
                Arguments.of("chmod 700 $T/job-starter", FAIL, "users cannot run"),
                Arguments.of("chmod 750 $T", FAIL, "users cannot run"),
                Arguments.of("echo ' $JOB_STARTER_run_privileged  Yes' >>config", FAIL, "jobs run as root"),
                Arguments.of("echo '$prologalarm 89' >>config", FAIL, "$prologalarm 89"),
                Arguments.of("echo 'size[fs=/scratch]' >>config", FAIL, "has a size line"));
    }

    @ParameterizedTest
    @MethodSource("mendable")
    void thePrintedCommandMendsIt(String damage, Finding.Level level, String words) throws Exception {
        shell(damage);
        List<Finding> faults = faults();
        assertThat(faults).singleElement().extracting(Finding::level).isEqualTo(level);
        assertThat(faults.get(0).text()).contains(words);
        shell(faults.get(0).remedy());
        assertThat(faults()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            rm prologue                                | /prologue is missing
            ln -sf nowhere prologue                    | /prologue is missing
            echo "# exec $T/epilogue" >epilogue        | /epilogue does not run
            echo "exec $T/prologue" >epilogue          | /epilogue does not run
            echo GPULEASE_RUN_DIR=/x >../pbs_environment | look for gpuleased in /x
            sed -i /starter/d config                   | has no $job_starter
            echo '$job_starter /bin/true' >>config     | $job_starter /bin/true does not run
            sed -i /capacity/d config                  | Maui cannot count
            chmod 644 $T/capacity                      | Maui cannot count
            """)
    void whatIsMissingIsLeftToSetup(String damage, String words) throws Exception {
        shell(damage);
        assertThat(faults()).singleElement().satisfies(fault -> {
            assertThat(fault.level()).isEqualTo(FAIL);
            assertThat(fault.text()).contains(words);
            assertThat(fault.remedy()).isEqualTo("gpuleased setup");
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "chmod 500 prologue",
                "echo \"exec $T/\\\\${0##*/}\" >epilogue",
                "echo \"$T/epilogue \\\"\\$@\\\"; site-cleanup\" >epilogue",
                "ln -s prologue prologue.big",
                "install -m 700 /dev/null prologue.parallel",
                "echo '$reduce_prolog_checks true' >>config; chmod 777 epilogue; chown 7 epilogue",
                "printf '$prologalarm 10\\n$prologalarm 90\\n$job_starter_run_privileged false\\n' >>config"
            })
    void whatPbsMomAcceptsPasses(String change) throws Exception {
        shell(change);
        assertThat(faults()).isEmpty();
    }
}
