package org.gpulease.torque.request;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.gpulease.lease.job.JobRun.HostSlots;

class ChunkLayoutTest {
    /** Plays a scheduler that scatters a request's chunks over hosts at will. */
    @Property(seed = "7")
    void whereverChunksLandEveryGpuOfTheRequestGetsAHost(@ForAll long seed) {
        var random = new Random(seed);
        Map<String, Integer> slots = new LinkedHashMap<>();
        List<String> parts = new ArrayList<>();
        int gpus = 0;
        for (int part = random.nextInt(1, 5); part > 0; part--) {
            int count = random.nextInt(1, 5);
            int ppn = random.nextInt(1, 9);
            int each = random.nextInt(4);
            parts.add("%d:ppn=%d:gpus=%d".formatted(count, ppn, each));
            gpus += count * each;
            random.ints(count, 0, 8).forEach(host -> slots.merge("n" + host, ppn, Integer::sum));
        }
        List<HostSlots> hosts = slots.entrySet().stream()
                .map(host -> new HostSlots(host.getKey(), host.getValue()))
                .toList();
        int[] shares = new ChunkLayout(NodeSpec.parse(String.join("+", parts)), hosts).gpusByHost();
        assertThat(IntStream.of(shares).sum()).isEqualTo(gpus);
    }
}
