package org.gpulease.server.session;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArrivalTest {
    @ParameterizedTest
    @CsvSource({"1010, 900, 900", "1010, 0, 1010", "1010, 2000, 1010", "5000, 900, 5000"})
    void aTicketKeepsAPlaceOnlyJustAfterARestart(long came, long ticket, long counts) {
        var arrival = new Arrival(Instant.ofEpochSecond(came), Instant.ofEpochSecond(1000));

        assertThat(arrival.withTicket(ticket * 1_000_000)).isEqualTo(Instant.ofEpochSecond(counts));
    }
}
