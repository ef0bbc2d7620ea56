package org.gpulease.torque.setup;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class SavedJobTest {
    @Test
    void readsTheBinaryFormOfOlderReleases() {
        String text = "\u0002\0\0\u00ff17[3].head.example\0\0"
                + "17-3.head.e\0\0exec_gpus\0n1-gpu/2+n2-gpu/0\0\u0001\0euser\0bo\0";
        SavedJob job = SavedJob.parse(text).orElseThrow();
        assertThat(job).isEqualTo(new SavedJob("17[3].head.example", "bo", Optional.empty(), "n1-gpu/2+n2-gpu/0"));
    }

    @Test
    void tellsHostsApartWhoseNamesBeginAlike() {
        var job = new SavedJob("1.h", "bo", Optional.empty(), "n10-gpu/3+n1-gpu/0-1+a-gpu-b-gpu/5");
        assertThat(job.gpusOn(List.of("n1.example"))).containsExactly(0, 1);
        assertThat(job.gpusOn(List.of("alias", "a-gpu-b"))).containsExactly(5);
        assertThat(job.gpusOn(List.of("n"))).isEmpty();
    }

    @Test
    void aFileThatNamesNoJobIsPassedOver() {
        assertThat(SavedJob.parse("")).isEmpty();
        assertThat(SavedJob.parse("<?xml version=\"1.0\"?><job><jobid>../x</jobid></job>"))
                .isEmpty();
    }
}
