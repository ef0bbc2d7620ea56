package org.gpulease.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.gpulease.api.config.TimeSpan;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class ValuesTest {
    @ParameterizedTest
    @CsvSource({
        "90, PT1M30S",
        "0.5s, PT0.5S",
        "10m, PT10M",
        "' 10 MIN ', PT10M",
        "1h30m, PT1H30M",
        "2d, PT48H",
        "01:30:00, PT1H30M",
        "1:00:00:05, PT24H5S"
    })
    void times(String text, Duration time) {
        assertThat(TimeSpan.parse(text)).isEqualTo(time);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-1", "1:30", "10ms", "m", "1e9"})
    void whatIsNoTimeOrIsAmbiguous(String text) {
        assertThatThrownBy(() -> TimeSpan.parse(text)).isInstanceOf(TypeConversionException.class);
    }

    @ParameterizedTest
    @CsvSource({
        "80G, 81559, true",
        "16gb, 16160, true",
        "17 GiB, 16384, false",
        "11.5G, 11441, false",
        "11441M, 11441, true",
        "11442MB, 11441, false"
    })
    void memoryIsCountedAsCardsAreSold(String asked, long cardMib, boolean enough) {
        assertThat(Values.bytes(asked) <= cardMib << 20).isEqualTo(enough);
    }

    @Test
    void capabilitiesCompareAsNumbers() {
        assertThat(Values.capability("10")).isGreaterThan(Values.capability("8.6"));
    }

    @Test
    void noMemoryIsNotANegativeSize() {
        assertThat(Values.bytes("0G")).isZero();
    }
}
