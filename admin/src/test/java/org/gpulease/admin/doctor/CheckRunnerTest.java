package org.gpulease.admin.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.gpulease.batch.doctor.Check;
import org.gpulease.batch.doctor.Finding;
import org.junit.jupiter.api.Test;

class CheckRunnerTest {
    private final StringWriter printed = new StringWriter();

    private int examine(Check... checks) {
        var runner = new CheckRunner(new PrintWriter(printed), Duration.ofSeconds(2));
        runner.run(List.of(checks));
        return runner.conclude();
    }

    @Test
    void warningsDoNotFail() {
        assertThat(examine(new Check("path", () -> List.of(Finding.warn("odd \u001b[2J\nname", "mv it")))))
                .isZero();
        assertThat(printed.toString()).isEqualTo("""
                WARN  path       odd ?[2J?name
                                 fix: mv it

                0 ok, 1 warned, 0 failed
                """);
    }

    @Test
    void aCheckThatHangsOrBreaksCostsNoOther() {
        var never = new CompletableFuture<List<Finding>>();
        int status = examine(
                new Check("hung", never::join, Finding.fail("no answer", "restart it")),
                new Check("broken", () -> List.of(List.<Finding>of().get(0))),
                new Check("sound", () -> List.of(Finding.ok("well"))));
        never.complete(List.of());
        assertThat(status).isOne();
        assertThat(printed.toString())
                .containsSubsequence(
                        "FAIL  hung       no answer", "FAIL  broken", "ok    sound", "1 ok, 0 warned, 2 failed");
    }
}
