package org.gpulease.server.session;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** When a request came, and when the daemon had started. */
record Arrival(Instant time, Instant daemonStart) {
    /** A waiter is back within seconds of a restart. Later, a ticket could only be a way to jump the queue. */
    private static final Duration TICKETS_COUNT_FOR = Duration.ofMinutes(5);

    /** The request's place in the queue: the ticket's time, if an earlier daemon gave it one, and else its arrival. */
    Instant withTicket(long ticket) {
        Instant first = Instant.EPOCH.plus(ticket, ChronoUnit.MICROS);
        return ticket != 0 && first.isBefore(time) && time.isBefore(daemonStart.plus(TICKETS_COUNT_FOR)) ? first : time;
    }
}
