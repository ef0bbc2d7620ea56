package org.gpulease.batch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostNamesTest {
    @ParameterizedTest
    @CsvSource({
        "n1, n1, true",
        "n1, N1.cluster.example, true",
        "n1.cluster.example, n1, true",
        "n1.cluster, n1.cluster.example, true",
        "n1, n10, false",
        "n10.cluster.example, n1, false",
        "n1.a.example, n1.b.example, false",
        "10.0.0.1, 10.0.0.2, false"
    })
    void namesMatchWholeOrShort(String one, String other, boolean same) {
        assertThat(HostNames.same(one, other)).isEqualTo(same);
    }

    @Test
    void theVeryNameWins() {
        assertThat(HostNames.find("n1", List.of("n1.ib", "N1"))).contains("N1");
    }
}
