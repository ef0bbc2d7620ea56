package org.gpulease.server.hardware;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.gpulease.node.gpu.DriverException;
import org.junit.jupiter.api.Test;

class LaneTest {
    @Test
    void allWhoAskWhileTheDriverIsBusyShareOneFreshVisit() {
        var visits = new AtomicInteger();
        var begun = new CompletableFuture<Void>();
        var driverAnswers = new CompletableFuture<Void>();
        var lane = new Lane(
                0,
                () -> {
                    visits.incrementAndGet();
                    begun.complete(null);
                    driverAnswers.join();
                    throw new DriverException("no such GPU");
                },
                (gpu, reading) -> {});
        var first = lane.sync(Lane.Depth.PROCESSES);
        begun.join();

        var others = Stream.generate(() -> lane.sync(Lane.Depth.PROCESSES))
                .limit(1000)
                .toList();
        driverAnswers.complete(null);
        first.join();
        others.forEach(CompletableFuture::join);

        assertThat(visits).hasValue(2);
    }
}
