package org.gpulease.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MomentTest {
    static final Instant NOW = Instant.parse("2027-02-10T12:00:00Z");

    static Instant at(String text) {
        return Moment.parse(text).at(NOW);
    }

    @ParameterizedTest
    @CsvSource({
        "7d, 2027-02-03T12:00:00Z",
        "' 1H30M ', 2027-02-10T10:30:00Z",
        "2027-01-31t08:00z, 2027-01-31T08:00:00Z",
        "2027-01-31 08:00:05+02:00, 2027-01-31T06:00:05Z"
    })
    void readsTimesAgoAndTimesWithAZone(String text, Instant expected) {
        assertThat(at(text)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"2027-01-31, 2027-01-31T00:00", "2027-01-31 08:00, 2027-01-31T08:00"})
    void otherTimesAreTheNodes(String text, LocalDateTime expected) {
        assertThat(at(text)).isEqualTo(expected.atZone(ZoneId.systemDefault()).toInstant());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "2027", "08:00:00", "01/02/2027", "2027-02-30", "2027-01-31T25:00", "-7d", "monday", "noon"})
    void refusesWhatIsAmbiguousOrNoTime(String text) {
        assertThatThrownBy(() -> at(text)).hasMessageContaining("2027-01-31T08:00, 7d");
    }
}
