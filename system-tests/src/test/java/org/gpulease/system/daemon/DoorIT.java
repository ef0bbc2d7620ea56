package org.gpulease.system.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.List;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The way in that needs no socat, which a user's first call opens. */
class DoorIT {
    static TestNode node;

    @BeforeAll
    static void start() {
        node = new TestNode(1).start();
        node.user("gpulease", "status").succeed();
        assumeTrue(node.bash("((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] > 500))")
                        .run()
                        .status()
                == 0);
    }

    @AfterEach
    void nothingIsLeft() {
        node.awaitClean();
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void aWaiterIsOneProcessAndItsDeathGivesUpItsPlace() {
        Running holder = node.hold("");
        // A daemon that is slow to answer the door is asked at the socket, so this may take another try.
        Eventually.holds(() -> {
            try (Running waiter =
                    node.user("gpulease", "run", "--", "true").start().awaitErr("waiting")) {
                assertThat(ProcessHandle.of(waiter.pid()).orElseThrow().children())
                        .isEmpty();
            }
        });
        Eventually.holds(
                () -> assertThat((List<?>) node.status().get("waiting")).isEmpty());
        holder.finish();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "POSIXLY_CORRECT=1", "BASH_COMPAT=44"})
    void theCommandInheritsNoDescriptorOfTheRelay(String environment) {
        assertThat(node.bash("env " + environment + " gpulease run -- ls /proc/self/fd")
                        .succeed())
                .isEqualTo(node.bash("ls /proc/self/fd").succeed());
    }

    @Test
    void onlyItsUserCanOpenADoor() {
        assumeTrue(Launch.ROOT);
        assertThat(node.bash("echo >run/doors/0").run().err()).contains("Permission denied");
    }

    @Test
    void aKnockThatNamesAProcessWhichIsNotAtTheDoorLeavesItsPipesAlone() {
        String script = """
                exec 7<<<'for me' 8<<<'also for me' 9</dev/null
                printf 'nonsense\\n0 0 0 0\\n1 0 1 2\\n%s 7 8 9\\n' $$ >run/doors/$EUID
                gpulease run -- true && cat <&7 && cat <&8
                """;
        assertThat(node.bash(script).succeed()).isEqualTo("for me\nalso for me");
    }

    @Test
    void aProcessThatKnocksAgainAndAgainGetsOneConnection() {
        String script = """
                exec 7<<<'' 5>/proc/self/fd/7 8<<<'' 6>/proc/self/fd/8 9<>run/doors/$EUID
                for _ in {1..20}; do echo $$ 7 8 9; done >&9
                read -r -u 8 && read -r -d '' -u 8 && echo "$REPLY"
                gpulease run -- true && ! read -r -t 0 -u 8
                """;
        assertThat(node.bash(script).succeed()).isEqualTo("hello");
    }

    @Test
    void aPipeThatItsUserKeepsLockedHoldsUpNoLease() {
        Path locker = Tree.SHARED.resolve("lock-pipe");
        Launch.of("gcc", "-Wall", "-Werror", "-o", locker, Tree.fixture("shell/lock-pipe.c"))
                .succeed();
        String script = """
                exec 7<<<'' 8<<<'' 9<>run/doors/$EUID
                %s >/proc/self/fd/8 &
                until [[ $(</proc/$!/stat) == *'(lock-pipe) S'* ]]; do kill -0 $! && sleep 0.05 || exit; done
                echo $$ 7 8 9 >&9
                gpulease run -- printenv CUDA_VISIBLE_DEVICES
                kill $!
                """;
        assertThat(node.bash(script.formatted(locker)).succeed()).isEqualTo("0");
    }

    @Test
    void aRequestInAnotherUsersProcessIsNotRead() {
        assumeTrue(Launch.ROOT);
        Running root = node.admin(
                        "bash",
                        "-c",
                        "exec 7<<<secret 8<<<answer 9<>run/doors/$0; echo ready; read -r; cat <&7; cat <&8",
                        node.bash("echo $EUID").succeed())
                .start();
        root.awaitLines(1);
        node.bash("echo " + root.pid() + " 7 8 9 >run/doors/$EUID; gpulease run -- true")
                .succeed();
        assertThat(root.type("").succeed()).isEqualTo("ready\nsecret\nanswer");
    }

    @Test
    void aCallerInAnotherPidNamespaceTakesTheSocket() {
        assumeTrue(Launch.ROOT);
        assertThat(node.admin(
                                "unshare",
                                "--pid",
                                "--fork",
                                "--mount-proc",
                                "gpulease",
                                "run",
                                "--",
                                "printenv",
                                "CUDA_VISIBLE_DEVICES")
                        .succeed())
                .isEqualTo("0");
    }
}
