package org.gpulease.commands.view;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.api.ClusterReport;
import org.gpulease.api.NodeReport;
import org.gpulease.api.NodeReport.Card;
import org.gpulease.api.NodeReport.Holder;
import org.gpulease.api.NodeReport.Waiter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ViewsTest {
    private static final String SINCE = "2026-01-01T00:00:00Z";

    private static Card card(int index, String name, String remark, Holder... leases) {
        boolean free = leases.length == 0;
        return new Card(
                index,
                "GPU-" + index,
                index,
                name,
                16_384,
                "7.0",
                free ? "free" : "leased",
                "",
                remark,
                free,
                free ? "default" : "exclusive_process",
                free ? 0 : 97,
                free ? 0L : 12_000L,
                null,
                List.of(),
                leases.length,
                List.of(leases));
    }

    private static Holder job(String user, String id, String name) {
        return new Holder(user, id, name, null, null, null, null, SINCE, 11_100, false, null);
    }

    private static Waiter waiter(int place, String user, String kind) {
        return new Waiter(user, null, null, 700 + place, "bash", SINCE, 75, place, 2, kind, "only 1 available");
    }

    private static NodeReport node(String name, List<Card> gpus, List<Waiter> waiting) {
        return new NodeReport(name, false, null, null, gpus, waiting.size(), waiting);
    }

    private static List<String> status(NodeReport node, boolean coloured) {
        var sheet = new Sheet(coloured);
        NodeView.write(node, sheet);
        return sheet.lines();
    }

    private static List<String> nodes(ClusterReport cluster) {
        var sheet = new Sheet(false);
        ClusterView.write(cluster, sheet);
        return sheet.lines();
    }

    private final NodeReport usual = node(
            "n1",
            List.of(
                    card(
                            0,
                            "Tesla V100-SXM2-16GB",
                            "",
                            job("user1", "12.head", "train"),
                            new Holder(
                                    "user1",
                                    null,
                                    null,
                                    4711,
                                    "python",
                                    null,
                                    null,
                                    SINCE,
                                    60,
                                    false,
                                    "2026-01-01T02:00:00Z")),
                    card(1, "Tesla V100-SXM2-16GB", "")),
            List.of(waiter(1, "user2", "")));

    @Test
    void showsGpusAndThenTheQueue() {
        assertThat(String.join("\n", status(usual, false))).isEqualTo("""
                n1: 2 GPUs
                GPU MODEL     MEMORY UTIL MODE      STATE    AGE HOLDER
                  0 V100-SXM2 12/16G  97% exclusive leased 3h05m user1 12.head train
                                                              1m user1 python (pid 4711), 1h59m
                                                                 left
                  1 V100-SXM2  0/16G   0% default   free

                QUEUE WANTS  AGE WAITER               REASON
                    1 2 GPUs  1m user2 bash (pid 701) only 1 available""");
    }

    @Test
    void colourChangesNothingElse() {
        assertThat(status(usual, true)).anyMatch(line -> line.contains("\033[32mfree\033[m"));
        assertThat(status(usual, true).stream().map(line -> line.replaceAll("\033\\[\\d*m", "")))
                .containsExactlyElementsOf(status(usual, false));
    }

    /** Each of the characters beyond ASCII here takes two columns. */
    @ParameterizedTest
    @ValueSource(strings = {"x", "a few words ", "学習", "🚀", "\033[2J\n\u009b"})
    void fitsEightyColumnsWhateverTheNames(String unit) {
        for (int length = 1; length < 130; length += 3) {
            String text = unit.repeat(length);
            NodeReport node = node(
                    text, List.of(card(1206, text, text, job(text, text, text))), List.of(waiter(16_384, text, text)));
            var cluster =
                    ClusterReport.of(Optional.empty(), List.of(node), List.of(new ClusterReport.Silence(text, text)));
            assertThat(Stream.concat(status(node, false).stream(), nodes(cluster).stream()))
                    .allSatisfy(line -> {
                        assertThat(line.codePoints().map(c -> c < 128 ? 1 : 2).sum())
                                .as(line)
                                .isLessThanOrEqualTo(80);
                        assertThat(line).doesNotContainPattern("[\\p{Cc}\\p{Cs}]");
                    });
        }
    }

    @Test
    void thousandsOfWaitersFitAScreenAndAreAllCounted() {
        List<Waiter> waiting = IntStream.rangeClosed(1, 16_010)
                .mapToObj(place -> waiter(place, "user" + place % 16, ""))
                .toList();
        List<String> lines = status(node("n1", List.of(), waiting), false);
        assertThat(lines)
                .hasSize(24)
                .filteredOn(line -> line.contains(", 1000 requests"))
                .hasSize(10);
        assertThat(lines.get(23).strip()).isEqualTo("and 6000 more");
    }

    @Test
    void silentHostsAreGroupedByReasonAndTheTotalsComeLast() {
        var cluster = ClusterReport.of(
                Optional.empty(),
                List.of(usual),
                List.of(
                        new ClusterReport.Silence("n2", "n2 is off"),
                        new ClusterReport.Silence("n3", "n3 is unknown"),
                        new ClusterReport.Silence("n4", "n4 is off")));
        assertThat(nodes(cluster))
                .containsSubsequence(
                        "No answer from n2, n4",
                        "  n2 is off",
                        "No answer from n3",
                        "V100-SXM2    16G    2         1 1 on n1")
                .endsWith("1 of 4 hosts answered; 1 request waiting", "2 GPUs: 1 available, 1 leased");
    }

    @ParameterizedTest
    @CsvSource({"59,59s", "60,1m", "3599,59m", "3600,1h00m", "86399,23h59m", "187200,2d04h", "-3,0s"})
    void agesAreShort(long seconds, String text) {
        assertThat(Words.age(seconds)).isEqualTo(text);
    }
}
