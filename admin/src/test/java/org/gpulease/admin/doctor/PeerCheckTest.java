package org.gpulease.admin.doctor;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.batch.doctor.Finding.Level.FAIL;
import static org.gpulease.batch.doctor.Finding.Level.OK;
import static org.gpulease.batch.doctor.Finding.Level.WARN;

import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Json;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.batch.doctor.Member;
import org.gpulease.peer.Message;
import org.gpulease.peer.PeerClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PeerCheckTest {
    private static final long START_MILLIS = 1_800_000_000_000L;

    private final AtomicLong nowMillis = new AtomicLong(START_MILLIS);

    private static Member node(String name, boolean isUp, int gpus) {
        return new Member("Torque", name, isUp, gpus > 0);
    }

    private List<Finding> ask(PeerClient client, Member... nodes) {
        return new PeerCheck(client, 15_012, () -> Instant.ofEpochMilli(nowMillis.get())).cluster(List.of(nodes));
    }

    @ParameterizedTest
    @CsvSource({
        "0, 0, OK, right on n2",
        "7000, 8000, OK, right on n2",
        "9000, 1000, FAIL, 8 s ahead of",
        "-6000, 0, FAIL, 6 s behind"
    })
    void tellsASkewFromASlowExchange(long theirsMillis, long tookMillis, Finding.Level level, String words) {
        PeerClient client = (host, message, allowed) -> {
            nowMillis.addAndGet(tookMillis);
            return completedFuture(Json.write(new Message.Pong(START_MILLIS + theirsMillis)));
        };
        assertThat(ask(client, node("n2", true, 4))).singleElement().satisfies(finding -> {
            assertThat(finding.level()).isEqualTo(level);
            assertThat(finding.text()).contains(words);
        });
    }

    @Test
    void failsOnlyForNodesThatGpuJobsNeed() {
        PeerClient client = (host, message, allowed) -> host.equals("n1")
                ? completedFuture(Json.write(new Message.Pong(START_MILLIS)))
                : failedFuture(new Failure(ExitCode.FAILED, host + " is away; fetch it"));
        assertThat(ask(client, node("gpu", true, 4), node("off", false, 4), node("cpu", true, 0), node("n1", true, 4)))
                .extracting(Finding::level)
                .containsExactly(OK, FAIL, WARN, WARN);
    }

    @ParameterizedTest
    @ValueSource(strings = {"{\"problem\":\"not understood\"}", "pong"})
    void namesADaemonOfAnotherRelease(String reply) {
        assertThat(ask((host, message, allowed) -> completedFuture(reply), node("n2", true, 4)))
                .singleElement()
                .asString()
                .contains("FAIL", "same release");
    }
}
