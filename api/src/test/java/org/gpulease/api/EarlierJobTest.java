package org.gpulease.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Collections;
import org.junit.jupiter.api.Test;

class EarlierJobTest {
    private static EarlierJob job(int gpus) {
        return new EarlierJob("7", "u1", EarlierJob.ANY_RUN, Collections.nCopies(gpus, 0), Path.of("/jobs/7.JB"));
    }

    @Test
    void aLongListOfGpusDoesNotOverflowTheStack() {
        assertThat(EarlierJob.parse(job(20_000).text())).contains(job(20_000));
    }

    @Test
    void aJobFileNeedsAName() {
        assertThat(EarlierJob.parse(job(1).text().replace("/jobs/7.JB", "//.JB")))
                .isEmpty();
    }
}
