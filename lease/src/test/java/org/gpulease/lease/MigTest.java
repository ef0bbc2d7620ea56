package org.gpulease.lease;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which sets a request can get on a node with two whole GPUs and three MIG instances. */
class MigTest {
    static final List<GpuStatus> NODE = List.of(
            free(1, "A100-SXM4-40GB"),
            free(2, "RTX 4000 10GB"),
            free(1000, "A100-SXM4-40GB MIG 2g.10gb"),
            free(1001, "A100-SXM4-40GB MIG 2g.10gb"),
            free(1002, "A100-SXM4-40GB MIG 1g.5gb"));

    static GpuStatus free(int index, String name) {
        return new GpuStatus(
                new Gpu(index, "uuid" + index, 0, name, 1L << 30, Capability.UNKNOWN),
                new Reading.Working(ComputeMode.DEFAULT, List.of()),
                List.of());
    }

    static Request request(String id, int count, GpuFilter filter) {
        return Fixtures.request(id, count, filter, Request.Manner.WAIT, Optional.empty(), 1);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "2 |         |             | 1,2",
                "3 |         |             | never",
                "1 | 1g.5gb  |             | 1002",
                "2 | a100    |             | never",
                "2 | 2g.10gb |             | 1000,1001",
                "3 | mig     |             | 1000,1001,1002",
                "2 | 10gb    |             | 1000,1001",
                "3 | 10gb    |             | never",
                "2 |         | 1 1000      | never",
                "2 |         | 1 1000 1002 | 1000,1002"
            })
    void instancesAreNeverMixedWithWholeGpusAndSeveralMustBeNamed(
            int count, String model, String indices, String expected) {
        Set<Integer> listed = Stream.ofNullable(indices)
                .flatMap(list -> Stream.of(list.split(" ")))
                .map(Integer::valueOf)
                .collect(Collectors.toSet());
        var filter = new GpuFilter(model == null ? "" : model, 0, Capability.UNKNOWN, listed);
        for (String id : List.of("shell", "shared")) {
            Request request = request(id, count, filter);
            Availability available = Availability.ofFree(NODE);
            assertThat(
                            available.couldEverServe(request)
                                    ? Gpu.indices(available.take(request, Topology.UNKNOWN))
                                    : "never")
                    .as(id)
                    .isEqualTo(expected);
        }
    }

    @Test
    void aWaiterForWholeGpusKeepsNoInstance() {
        Availability available = Availability.ofFree(NODE);
        available.keepFor(request("shell", 2, GpuFilter.ANY));
        assertThat(Gpu.indices(available.gpus())).isEqualTo("1000,1001,1002");
    }

    @Test
    void aShellsSpentInstanceIsNotPairedWithAGpu() {
        List<Gpu> gpus = NODE.stream().map(GpuStatus::gpu).toList();
        assertThat(Placement.choose(request("shell", 2, GpuFilter.ANY), gpus.subList(1, 3), gpus, Topology.UNKNOWN))
                .contains(gpus.subList(0, 2));
    }
}
