package org.gpulease.gpufile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ThisHostTest {
    @ParameterizedTest
    @CsvSource({
        "n1,          n1 n10,                     n1",
        "n10,         n1 n10,                     n10",
        "n1,          n10 n11,                    ''",
        "N1.Example,  n1 n2,                      n1",
        "n1.example,  n1.ib.example n10,          n1.ib.example",
        "n1.b,        n1.a n1.b,                  n1.b",
        "n1,          n1.a n1.b,                  n1.a n1.b",
        "n1.example,  n1-v11,                     ''",
        "10.0.0.1,    10.0.0.2,                   ''",
        "n1.example., n1,                         n1",
        "n1,          localhost,                  localhost"
    })
    void findsAHostByItsWholeOrShortName(String kernelName, String listed, String expected) {
        List<String> found = ThisHost.find(ThisHost.names(kernelName, Map.of()), List.of(listed.split(" ", -1)));

        assertThat(String.join(" ", found)).isEqualTo(expected);
    }

    @Test
    void takesOnlyItsOwnAlias() {
        var environment = Map.of(ThisHost.ALIASES, "n1=n1-v11, n10 = n10-v11,");

        assertThat(ThisHost.find(ThisHost.names("n10.example", environment), List.of("n1-v11", "n10-v11")))
                .containsExactly("n10-v11");
    }

    @Test
    void refusesAnAliasWithoutItsHost() {
        assertThatThrownBy(() -> ThisHost.names("n1", Map.of(ThisHost.ALIASES, "n1-v11")))
                .hasMessageContaining("HOST=ALIAS");
    }
}
