package org.gpulease.monitoring.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DayTest {
    private static final long STEP_SECONDS = 1800;

    /** Three GPUs, of which two were leased in step 10 alone, and one of those gave no utilisation. */
    private static Day day(long startStep) {
        return new Day(
                "n1",
                startStep * STEP_SECONDS,
                STEP_SECONDS,
                0,
                List.of(
                        new Day.Series("a", 1, inStepTen(100), inStepTen(40), inStepTen(0)),
                        new Day.Series("b", 1, inStepTen(50), inStepTen(0), inStepTen(50)),
                        new Day.Series("c", 1, inStepTen(0), inStepTen(0), inStepTen(0))));
    }

    private static List<Integer> inStepTen(int value) {
        return IntStream.range(0, Day.STEPS)
                .mapToObj(at -> at == 10 ? value : 0)
                .toList();
    }

    @Test
    void aNodeIsTheSumOfItsGpusAndWhatWasNotMeasuredIsNotWaste() {
        assertThat(day(0).summed().series())
                .containsExactly(new Day.Series("n1", 3, inStepTen(150), inStepTen(40), inStepTen(50)));
    }

    @Test
    void aHostThatIsAStepAheadIsMovedIntoLine() {
        Day cluster = day(100).across(Map.of("ahead", day(101).summed()));
        assertThat(cluster.series().get(0).leased().indexOf(150)).isEqualTo(11);
    }
}
