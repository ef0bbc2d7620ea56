package org.gpulease.peer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class OwnNamesTest {
    @Test
    void aLoopbackAddressMeansThisHostOnlyToASenderOnIt() throws IOException {
        assertThat(new OwnNames("n1").include("127.0.0.1", true)).isTrue();
        assertThat(new OwnNames("n1").include("127.0.0.1", false)).isFalse();
    }
}
