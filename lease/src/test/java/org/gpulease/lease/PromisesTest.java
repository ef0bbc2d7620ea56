package org.gpulease.lease;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.statistics.Statistics;

class PromisesTest {
    /** One holder, no leak, and all or nothing, under random requests, exits, intruders, full disks and restarts. */
    @Property(seed = "20270102", tries = 400, shrinking = ShrinkingMode.OFF)
    void promisesHold(@ForAll long seed, @ForAll @IntRange(min = 1, max = 8) int gpus) {
        var world = new SimulatedNode(seed, gpus);
        for (int step = 0; step < 600; step++) {
            world.act();
        }
        world.windDown();
        Statistics.label("ten grants or more")
                .collect(world.grants >= 10)
                .coverage(cover -> cover.check(true).percentage(share -> share > 50));
    }
}
