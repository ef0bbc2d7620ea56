package org.gpulease.server.peer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OwnNamesTest {
    @ParameterizedTest
    @CsvSource({
        "n1, n1, true",
        "n1, N1.cluster.example, true",
        "n1.cluster.example, n1, true",
        "n1, n10, false",
        "n10.cluster.example, n1, false",
        "n1.a.example, n1.b.example, false",
        "10.0.0.1, 10.0.0.2, false"
    })
    void namesMatchWholeOrShort(String one, String other, boolean same) {
        assertThat(OwnNames.sameHost(one, other)).isEqualTo(same);
    }

    @Test
    void aLoopbackAddressMeansThisHostOnlyToASenderOnIt() throws IOException {
        assertThat(new OwnNames("n1").include("127.0.0.1", true)).isTrue();
        assertThat(new OwnNames("n1").include("127.0.0.1", false)).isFalse();
    }
}
