package org.gpulease.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Optional;

/** Setup's note of a job that was running before it. */
public final class EarlierJobFuzz {
    private EarlierJobFuzz() {}

    public static void fuzzerTestOneInput(byte[] input) {
        EarlierJob.parse(new String(input, UTF_8))
                .ifPresent(job -> assertEquals(Optional.of(job), EarlierJob.parse(job.text())));
    }
}
