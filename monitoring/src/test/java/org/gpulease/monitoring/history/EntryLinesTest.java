package org.gpulease.monitoring.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.gpulease.api.usage.Account;
import org.gpulease.api.usage.Use;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a release has stored must open in every later one. Add samples here, and never change one. */
class EntryLinesTest {
    static final String JOB_V1 = """
            {"version":1,"from":1000,"to":901000,"gpu":3,"uuid":"GPU-d","user":"alice","job":"7.head","jobName":"mélt",\
            "leasedMs":900000,"measuredMs":897000,"usedMs":450500,"peakMiB":9000,"joules":180000}""";
    static final String SHELL_V1 = """
            {"version":1,"from":5,"to":15,"gpu":0,"uuid":"GPU-a","user":"bob","leasedMs":10,"measuredMs":0,"usedMs":0}""";
    static final Entry JOB = new Entry(
            1000, 901_000, new Account(3, "GPU-d", "alice", "7.head", "mélt"), new Use(900, 897, 450.5, 9000, 180_000));
    static final Entry SHELL =
            new Entry(5, 15, new Account(0, "GPU-a", "bob", "", ""), new Use(0.01, 0, 0, Use.UNKNOWN, Use.UNKNOWN));

    final List<Entry> entries = new ArrayList<>();

    long read(String text) throws IOException {
        return EntryLines.read(new ByteArrayInputStream(text.getBytes(UTF_8)), Long.MAX_VALUE, entries::add);
    }

    @Test
    void versionOneOpensWholeAndIsWrittenTheSame() throws IOException {
        String text = JOB_V1 + "\n" + SHELL_V1 + "\n";
        assertThat(read(text)).isZero();
        assertThat(entries).containsExactly(JOB, SHELL);
        assertThat(EntryLines.write(entries)).asString(UTF_8).isEqualTo(text);
    }

    @Test
    void aFileThatWentThroughAnEditorOpens() throws IOException {
        String spaced = SHELL_V1.replace(":", ": ").replace("}", ", \"note\": {\"a\": [1]}}");
        assertThat(read("\uFEFF" + JOB_V1 + "\r\n\r\n  \n " + spaced)).isZero();
        assertThat(entries).containsExactly(JOB, SHELL);
    }

    static Stream<String> damagedLines() {
        return Stream.concat(
                Stream.of(
                        "null",
                        "[]",
                        "{}",
                        "\0".repeat(4096),
                        "x".repeat(200_000),
                        " ".repeat(65_536) + SHELL_V1,
                        JOB_V1.substring(0, 60) + JOB_V1,
                        JOB_V1.replace("\"version\":1", "\"version\":2"),
                        JOB_V1.replace("901000", "1000"),
                        JOB_V1.replace("450500", "-1"),
                        JOB_V1.replace("900000", "\"900000\"")),
                Stream.of(1, 12, 60, JOB_V1.length() - 2, JOB_V1.length() - 1).map(end -> JOB_V1.substring(0, end)));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("damagedLines")
    void aDamagedLineIsCountedAndCostsNoOther(String line) throws IOException {
        assertThat(read(JOB_V1 + "\n" + line + "\n" + SHELL_V1 + "\n" + line)).isEqualTo(2);
        assertThat(entries).containsExactly(JOB, SHELL);
    }

    @Test
    void whatWasAppendedAfterTheFileWasListedIsLeftAlone() throws IOException {
        byte[] text = (SHELL_V1 + "\n").repeat(2000).getBytes(UTF_8);
        assertThat(EntryLines.read(new ByteArrayInputStream(text), text.length / 2, entries::add))
                .isZero();
        assertThat(entries).hasSize(1000).containsOnly(SHELL);
    }
}
