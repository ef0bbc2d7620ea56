package org.gpulease.system.shell;

import static org.assertj.core.api.Assertions.assertThat;

import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** gpulease run, and the pools that it makes. */
class RunIT {
    static TestNode node;

    @BeforeAll
    static void startNode() {
        node = Apps.on(new TestNode(4)).start();
    }

    @AfterAll
    static void stopNode() {
        node.close();
    }

    @AfterEach
    void nothingIsLeft() {
        node.awaitClean();
    }

    @Test
    void itBecomesTheCommand() {
        Running run = node.user(
                        "gpulease",
                        "run",
                        "-n",
                        "2",
                        "--",
                        "sh",
                        "-c",
                        "read line; echo $$ $line $CUDA_VISIBLE_DEVICES; exit 42")
                .start();
        assertThat(run.type("input").finish()).isEqualTo(new Result(42, run.pid() + " input 0,1\n", ""));
    }

    @Test
    void argumentsPassUntouched() {
        String arguments = "'' 'a b' '$(x)' '*' -- --help $'\\xff\\n' {1..300}";
        assertThat(node.bash("cmp <(gpulease run -- printf '%s\\0' " + arguments + ") <(printf '%s\\0' " + arguments
                                + ")")
                        .run()
                        .status())
                .isZero();
        assertThat(node.bash("gpulease run -n 1 echo -n 2 -- --help").succeed()).isEqualTo("2 -- --help");
    }

    @Test
    void theCommandInheritsWhatItWouldHave() {
        String script = """
                module() { :; }; export -f module
                export TMOUT=1 IFS=x name=kept status=kept record=kept LC_ALL=C.UTF-8 BASH_ENV=/dev/null
                show='env | sort; ls /proc/$$/fd; grep -E "^Sig(Ign|Blk)" /proc/self/status; umask'
                sh -c "$show" 7</dev/null >direct
                gpulease run -- sh -c "$show" 7</dev/null >leased
                diff direct leased | grep '^[<>]' | grep -v ' _='
                gpulease run -- bash -c 'type -t module'
                """;
        assertThat(node.bash(script).run().lines())
                .containsExactly(
                        "> APPTAINERENV_CUDA_VISIBLE_DEVICES=0",
                        "> CUDA_VISIBLE_DEVICES=0",
                        "> NVIDIA_VISIBLE_DEVICES=" + StandIn.uuid(0),
                        "> SINGULARITYENV_CUDA_VISIBLE_DEVICES=0",
                        "function");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "env SHELLOPTS=errexit:nounset:xtrace:noclobber:allexport:noglob BASHOPTS=failglob:nocasematch",
                "env POSIXLY_CORRECT=1 IFS=: PS1=a PS4=b OLDPWD=/gone PWD=/stale OPTIND=3 RANDOM=4 a.b=c",
                "env -u PWD -u SHLVL",
                "env --ignore-signal",
                "env --block-signal=PIPE,ALRM,USR1",
                "umask 077; exec 3</ 10</ 63</ 255</; env"
            })
    void soItDoesHoweverItIsCalled(String caller) {
        String script = """
                show() {
                  %s "$@" env | grep -v ^_= | sort
                  %1$s "$@" grep -E '^(Sig(Ign|Blk)|Umask)' /proc/self/status
                  %1$s "$@" ls /proc/self/fd
                }
                (show) >direct
                (show gpulease run --) >leased
                diff direct leased | grep '^[<>]'
                """;
        assertThat(node.bash(script.formatted(caller)).run())
                .isEqualTo(new Result(0, """
                        > APPTAINERENV_CUDA_VISIBLE_DEVICES=0
                        > CUDA_VISIBLE_DEVICES=0
                        > NVIDIA_VISIBLE_DEVICES=%s
                        > SINGULARITYENV_CUDA_VISIBLE_DEVICES=0
                        """.formatted(StandIn.uuid(0)), ""));
    }

    @Test
    void exportedShellOptionsReachTheCommand() {
        assertThat(node.bash("set -e; export SHELLOPTS; ln -s /bin/bash a=b; gpulease run -- ./a=b -c 'false; true'")
                        .run())
                .isEqualTo(new Result(1, "", ""));
    }

    /** Without its door, a call goes through the socket. */
    @ParameterizedTest
    @ValueSource(strings = {"<&-", ">&-", "2>&-", "<&- 2>&-", "<&- >&-", ">&- 2>&-", "<&- >&- 2>&-"})
    void closedDescriptorsStayClosed(String closing) {
        Scratch.write(
                node.dir().resolve("open.sh"),
                "for n in 0 1 2; do [ ! -e /proc/$$/fd/$n ] || o=$o$n; done; echo $o >&5");
        String script = """
                sh open.sh 5>&1 %s
                gpulease run -- sh open.sh 5>&1 %1$s
                mkdir -p doorless; ln -sf ../run/gpuleased.sock doorless
                GPULEASE_RUN_DIR=doorless gpulease run -- sh open.sh 5>&1 %1$s
                GPULEASE_RUN_DIR=doorless gpu-free >/dev/null %1$s
                """;
        Result result = node.bash(script.formatted(closing)).run();
        assertThat(result.status()).as(result.err()).isZero();
        assertThat(result.lines()).hasSize(3).containsOnly(result.lines().get(0));
    }

    @Test
    void withoutACommandNothingIsLeased() {
        Result result = node.bash("gpulease run -n 2 --").run();
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("no command");
        assertThat(node.bash("gpulease run -- no-such-program").run().status()).isEqualTo(127);
        assertThat(node.bash("gpulease run -- 'echo hi'").run().err()).contains("no command echo\\ hi", "sh -c");
    }

    @Test
    void tasksBeneathARunShareItsGpusAndNoOthers() {
        Running other = node.hold("");
        Result result = node.user(
                        "gpulease",
                        "run",
                        "-n",
                        "2",
                        "--",
                        "bash",
                        "-c",
                        "for i in {1..12}; do gpulease run -- ./app task & done; wait; gpu-free -n 3")
                .run();
        assertThat(result.lines())
                .hasSize(13)
                .isSubsetOf("task 1", "task 2", "-1")
                .contains("task 1", "-1");
        assertThat(result.err()).contains("enclosing 'gpulease run'", "it has only 2");
        other.finish();
    }

    @Test
    void aRunThatExecsAnotherNarrowsIt() {
        assertThat(node.bash(
                                "gpulease run -n 4 --mode default -- gpulease run -- sh -c 'echo $CUDA_VISIBLE_DEVICES; cat gpus/gpu0/mode'")
                        .succeed())
                .isEqualTo("0\ndefault");
    }

    @Test
    void whatTheCommandLeavesRunningKeepsTheLease() {
        Running run = node.user("gpulease", "run", "--", "sh", "-c", "./app left wait &")
                .start();
        run.succeed();
        assertThat(node.states()).containsExactly("leased", "free", "free", "free");
        Apps.stop(node, "left");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "gpu-free",
                "gpulease",
                "gpulease run",
                "gpulease status",
                "gpulease release",
                "gpulease mode",
                "gpuleased"
            })
    void helpShowsAnExample(String command) {
        assertThat(node.admin("sh", "-c", command + " --help").succeed())
                .startsWith("Usage: " + command)
                .contains("Example");
    }
}
