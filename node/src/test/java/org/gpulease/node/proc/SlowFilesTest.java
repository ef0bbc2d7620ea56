package org.gpulease.node.proc;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SlowFilesTest {
    @Test
    void aReadThatHangsIsGivenUpAndNotBegunAgain() {
        var files = new SlowFiles(Duration.ofSeconds(1));
        var answer = new CompletableFuture<String>();

        assertThat(files.read(7, () -> answer.join())).isEmpty();
        assertThat(files.read(7, () -> "read again")).isEmpty();
        assertThat(files.read(8, () -> "first")).contains("first");
        assertThat(files.read(8, () -> "second")).contains("second");
        answer.complete("late");
    }
}
