package org.gpulease.batch;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ModeWordsTest {
    @ParameterizedTest
    @CsvSource({
        "Shared, default",
        "exclusive, exclusive_process",
        "EXCLUSIVE-PROCESS, exclusive_process",
        "exclusive_thread, exclusive_process",
        "prohibited, none",
        "exclusiv, none"
    })
    void aWordNamesAModeThatAJobCanUse(String word, String mode) {
        assertThat(ModeWords.named(word).map(Object::toString).orElse("none")).isEqualTo(mode);
    }
}
