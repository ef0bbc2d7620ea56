package org.gpulease.server.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.gpulease.api.Job;
import org.gpulease.server.store.Json;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A damaged message or record is refused when it is read, and not when some part of it is used. */
class JobMessagesTest {
    private static final JobRun RUN = new JobRun(
            "Torque",
            "41",
            "melt",
            "u1",
            List.of(new Job.Host("n1", 2), new Job.Host("n2", 2)),
            "n1",
            "/41gpu",
            "/41.JB",
            "4@5");
    private static final Order ORDER = new Order(
            Order.VERSION,
            Order.Action.RESERVE,
            RUN,
            "n1",
            3,
            Terms.plain(List.of("n1"), Optional.empty(), false),
            1,
            List.of(0));

    private static <R extends Record> void assertRefused(
            Class<R> type, R sound, UnaryOperator<R> check, String from, String to) throws IOException {
        String text = Json.write(sound);
        assertThat(Json.read(type, text, check)).isEqualTo(sound);
        assertThatIOException().isThrownBy(() -> Json.read(type, text.replace(from, to), check));
    }

    @ParameterizedTest
    @ValueSource(strings = {"action", "run", "host", "terms", "indices", "sharers", "mode", "model", "session"})
    void anOrderNeedsEveryField(String field) throws IOException {
        assertRefused(Order.class, ORDER, Order::checked, '"' + field + '"', "\"other\"");
    }

    @ParameterizedTest
    @CsvSource({"4@5, 0", "'\"n2\"', null", "session, other"})
    void aRunIsCheckedInOrdersAndRecords(String from, String to) throws IOException {
        assertRefused(Order.class, ORDER, Order::checked, from, to);
        assertRefused(JobRecord.class, JobRecord.of(RUN, "n1"), JobRecord::checked, from, to);
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "-1"})
    void eachOfferedGpuHasAnIndexOfItsOwn(String index) throws IOException {
        var offer = new Answer("", List.of(offered(0), offered(7)), false, "");
        assertRefused(Answer.class, offer, Answer::checked, "7", index);
    }

    private static Answer.Offered offered(int index) {
        return new Answer.Offered(index, index, true, true, false, List.of(0, 0));
    }
}
