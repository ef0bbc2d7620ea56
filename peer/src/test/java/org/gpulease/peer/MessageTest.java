package org.gpulease.peer;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.util.List;
import org.gpulease.api.Json;
import org.gpulease.lease.job.Answer;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.lease.job.JobRun;
import org.gpulease.lease.job.Order;
import org.gpulease.lease.job.Terms;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The samples are what release 0.2.0 wrote. Add samples here, and never change one. */
class MessageTest {
    private static final String RUN_TEXT = """
            {"gpuFile":"/aux/41gpu","hosts":[{"name":"n1","slots":2},{"name":"n2","slots":2}],"id":"41.head",\
            "jobFile":"/jobs/41.JB","motherSuperior":"n1","name":"melt","session":"4@5","system":"Torque","user":"u1"}""";
    private static final String ORDER_TEXT = """
            {"action":"RESERVE","count":2,"host":"n2","indices":[0,1],"run":%s,"stamp":3,"terms":{"fenced":true,\
            "keepsPlace":false,"minMajor":7,"minMemoryBytes":1024,"minMinor":5,"mode":"default","model":"V100",\
            "sharers":["n1","n2"],"sinceMillis":9,"starting":true},"version":1}""".formatted(RUN_TEXT);
    private static final String OFFER_TEXT = """
            {"gpus":[{"inService":true,"index":0,"minor":3,"near":true,"open":false,"scores":[0,50]},\
            {"inService":true,"index":7,"minor":2,"near":false,"open":true,"scores":[50,0]}],\
            "note":"busy","problem":"","settling":true}""";
    private static final String RECORD_TEXT = """
            {"host":"n1","requested":false,"run":%s,"seen":false,"sharers":[],"sinceMillis":1799089123420,\
            "stage":"NO_GPUS","stamp":0,"version":1}""".formatted(RUN_TEXT);

    private static final JobRun RUN = new JobRun(
            "Torque",
            "41.head",
            "melt",
            "u1",
            List.of(new JobRun.HostSlots("n1", 2), new JobRun.HostSlots("n2", 2)),
            "n1",
            "/aux/41gpu",
            "/jobs/41.JB",
            "4@5");

    @ParameterizedTest
    @ValueSource(strings = {"OFFER", "RESERVE", "CONFIRM", "RELEASE", "END", "MODE"})
    void anOrderReadsAndWritesAsBefore(String action) throws IOException {
        var terms = new Terms(List.of("n1", "n2"), true, false, true, false, 9, "default", "V100", 1024, 7, 5);
        var order = new Order(1, Order.Action.valueOf(action), RUN, "n2", 3, terms, 2, List.of(0, 1));
        assertSent(new Message.JobOrder(order), ORDER_TEXT.replace("RESERVE", action));
    }

    @Test
    void questionsReadAndWriteAsBefore() throws IOException {
        assertSent(new Message.Ping(), "ping");
        assertSent(new Message.GetStatus(), "status");
        assertSent(new Message.GetDay(), "day");
        assertSent(new Message.GetFencing("7", List.of("n2")), "fencing {\"job\":\"7\",\"others\":[\"n2\"]}");
        assertSent(
                new Message.GetJobUse(1, "41.head", 9),
                "job-use {\"job\":\"41.head\",\"sinceMillis\":9,\"version\":1}");
    }

    @Test
    void aDaemonThatDoesNotKnowOfFencingSaysNo() throws IOException {
        String refusal = "{\"gpus\":[],\"note\":\"\",\"problem\":\"not understood\",\"settling\":false}";
        assertThat(Json.read(Message.Fenced.class, refusal).fenced()).isFalse();
        assertJson(new Message.Fenced(true), "{\"fenced\":true}");
    }

    @Test
    void theQuestionAboutASocketReadsAndWritesAsInRelease030() throws IOException {
        assertSent(new Message.WhoseSocket(1, "10.0.0.1", 40000, "10.0.0.2", 22), """
                whose-socket {"client":"10.0.0.1","clientPort":40000,"server":"10.0.0.2","serverPort":22,"version":1}""");
        assertJson(
                new Message.SocketOwner(true, true, "41.head"), "{\"fenced\":true,\"found\":true,\"job\":\"41.head\"}");
        assertThatIOException()
                .as("the answer of a release that does not know the question")
                .isThrownBy(() -> Json.read(Message.SocketOwner.class, Json.write(Answer.failed("unknown"))));
    }

    @Test
    void repliesAndRecordsReadAndWriteAsBefore() throws IOException {
        List<Answer.Offered> gpus = List.of(
                new Answer.Offered(0, 3, true, false, true, List.of(0, 50)),
                new Answer.Offered(7, 2, true, true, false, List.of(50, 0)));
        assertJson(new Answer("", gpus, true, "busy", false), OFFER_TEXT);
        assertJson(new Message.Pong(9), "{\"clockMillis\":9}");
        assertJson(
                new JobRecord(
                        1, RUN, "n1", JobRecord.Stage.NO_GPUS, 0, List.of(), false, false, 1_799_089_123_420L, false),
                RECORD_TEXT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"action", "run", "host", "terms", "indices", "sharers", "mode", "model", "session"})
    void anOrderNeedsEveryField(String field) {
        assertThatIOException().isThrownBy(() -> Message.parse(ORDER_TEXT.replace('"' + field + '"', "\"other\"")));
    }

    @ParameterizedTest
    @CsvSource({"4@5, 0", "'\"n2\"', null", "session, other", "41.head, ../41", "/aux, \\u0000"})
    void aRunIsCheckedInOrdersAndRecords(String from, String to) {
        String damaged = RUN_TEXT.replace(from, to);
        assertThatIOException().isThrownBy(() -> Message.parse(ORDER_TEXT.replace(RUN_TEXT, damaged)));
        assertThatIOException().isThrownBy(() -> Json.read(JobRecord.class, RECORD_TEXT.replace(RUN_TEXT, damaged)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "-1"})
    void eachOfferedGpuHasAnIndexOfItsOwn(String index) {
        assertThatIOException().isThrownBy(() -> Json.read(Answer.class, OFFER_TEXT.replace("7", index)));
    }

    @Test
    void aLaterReleasesOrderIsAnsweredWithCauseAndRemedy() throws IOException {
        String reply = Message.serving(message -> completedFuture(Answer.DONE))
                .apply(ORDER_TEXT.replace("\"version\":1", "\"version\":2"))
                .join();
        assertThat(Json.read(Answer.class, reply).problem()).contains("version 2", "install the same gpulease");
    }

    /** Release 0.2.0 passes over fields that it does not know. */
    private static String withoutLaterFields(String json) {
        return json.replaceAll("\"(fromZero|canFence|fenced)\":false,", "");
    }

    private static void assertSent(Message message, String text) throws IOException {
        assertThat(withoutLaterFields(message.text())).isEqualTo(text);
        assertThat(Message.parse(text)).isEqualTo(message);
    }

    private static void assertJson(Record value, String text) throws IOException {
        assertThat(withoutLaterFields(Json.write(value))).isEqualTo(text);
        assertThat(Json.read(value.getClass(), text)).isEqualTo(value);
    }
}
