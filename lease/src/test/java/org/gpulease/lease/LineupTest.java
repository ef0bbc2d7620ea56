package org.gpulease.lease;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.gpulease.lease.Lineup.Hindrance;
import org.gpulease.lease.Request.Manner;
import org.junit.jupiter.api.Test;

/** On four GPUs, of which the even ones are V100s. */
class LineupTest {
    private final QueueTest node = new QueueTest();

    private Lineup lineup() {
        return Lineup.of(node.table.gpus(), node.table.waiting());
    }

    private List<Hindrance> hindrances() {
        return lineup().places().stream().map(Lineup.Place::hindrance).toList();
    }

    @Test
    void aSmallRequestIsBehindALargeOneThatKeepsTheFreeGpu() {
        node.ask("a", 3);
        node.ask("large", 2);
        node.ask("small", 1);
        assertThat(hindrances()).containsExactly(Hindrance.TOO_FEW_FREE, Hindrance.EARLIER_REQUEST);
        assertThat(lineup().places()).extracting(Lineup.Place::free).containsExactly(1, 1);
        assertThat(lineup().kept()).containsExactly(Fixtures.gpu(3));
    }

    @Test
    void aWaiterKeepsOnlyItsOwnKind() {
        node.ask("a", 1);
        node.ask("v100s", 2, Fixtures.model("V100"), Manner.WAIT, Holdings.NONE);
        assertThat(lineup().kept()).containsExactly(Fixtures.gpu(2));
    }

    @Test
    void oneWhoIsOverTheLimitOrWhoseGpusFailedKeepsNothing() {
        node.ask("capped1", 2);
        node.ask("capped2", 1);
        node.ask("all", 4);
        node.observe(3, new Reading.Faulty("lost"));
        assertThat(hindrances()).containsExactly(Hindrance.OVER_QUOTA, Hindrance.OUT_OF_SERVICE);
        assertThat(lineup().kept()).isEmpty();
    }

    @Test
    void eachPoolHasItsOwnQueue() {
        node.ask("run", 1);
        node.ask("all", 4);
        for (String task : List.of("task1", "task2")) {
            Request request = Fixtures.request(task, 1, GpuFilter.ANY, Manner.WAIT, Optional.of("run"), ++node.clock);
            node.apply(new Event.Requested(request, Holdings.NONE));
        }
        assertThat(lineup().places())
                .extracting(place -> place.request().id() + " " + place.number() + " " + place.free())
                .containsExactly("all 1 3", "task2 1 0");
    }
}
