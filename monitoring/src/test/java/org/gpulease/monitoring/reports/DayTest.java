package org.gpulease.monitoring.reports;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.gpulease.api.usage.Timeline;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Reading;
import org.junit.jupiter.api.Test;

class DayTest {
    private static final long STEP_MILLIS = 1_800_000;

    /** Three GPUs, of which two were leased in step 10 alone, and one of those gave no utilisation. */
    private static Day day(long startStep) {
        List<GpuStatus> gpus = IntStream.range(0, 3)
                .mapToObj(index -> new GpuStatus(Gpu.unopened(index), new Reading.Faulty(""), List.of()))
                .toList();
        List<Timeline.Track> tracks = List.of(
                new Timeline.Track("unknown-0", inStepTen(100), inStepTen(40)),
                new Timeline.Track("unknown-1", inStepTen(50), inStepTen(Timeline.UNMEASURED)));
        return Day.of("n1", gpus, new Timeline(startStep * STEP_MILLIS, STEP_MILLIS, tracks), Instant.EPOCH);
    }

    private static List<Integer> inStepTen(int value) {
        return IntStream.range(0, Timeline.BUCKETS)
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
