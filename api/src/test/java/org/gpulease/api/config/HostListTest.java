package org.gpulease.api.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HostListTest {
    private static List<String> names(String text) {
        return HostList.parse(text).names();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"big,gpu[08-10,12].lan", " big  gpu[08-10, 12].lan, ", "big,\tgpu[08 - 09].lan,gpu[10,12].lan"})
    void readsNamesAndSeries(String text) {
        assertThat(names(text)).containsExactly("big", "gpu08.lan", "gpu09.lan", "gpu10.lan", "gpu12.lan");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ",", "gpu[1-4", "gpu[4-1]", "gpu[]", "gpu[a-c]", "a;b", "gpu1:15012"})
    void refusesAllElseWithAnExample(String text) {
        assertThatThrownBy(() -> names(text)).hasMessageContaining("write, say, login,gpu[01-16,20]");
    }

    @Test
    void refusesAHugeRangeWithoutExpandingIt() {
        assertThatThrownBy(() -> names("n[1-999999999]")).hasMessageContaining("over 131072 names");
        assertThatThrownBy(() -> names("n[1-20001]")).hasMessageContaining("over 20000 hosts");
    }

    @Test
    void multipliesSeveralSeriesInOneName() {
        assertThat(names("r[1-2]n[1-2]")).containsExactly("r1n1", "r1n2", "r2n1", "r2n2");
    }
}
