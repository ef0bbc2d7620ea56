package org.gpulease.node.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Effect;
import org.gpulease.lease.Event;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuFilter;
import org.gpulease.lease.Holdings;
import org.gpulease.lease.LeaseTable;
import org.gpulease.lease.Owner;
import org.gpulease.lease.Placement;
import org.gpulease.lease.Reading;
import org.gpulease.lease.Request;
import org.gpulease.lease.Request.Manner;
import org.gpulease.lease.Tenure;
import org.gpulease.lease.Topology;
import org.gpulease.node.gpu.Profiles.Profile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The lease table's choice on each simulated node, against a search that follows the rule word for word. */
class PlacementTest {
    static final Set<Integer> CALLERS_CPUS = Set.of(30);

    static Stream<String> profiles() {
        return Profiles.builtIn().keySet().stream();
    }

    @ParameterizedTest
    @MethodSource("profiles")
    void everyRequestOnEverySetOfFreeGpus(String name) throws DriverException {
        Profile node = Profiles.load(name);
        for (List<Integer> free :
                subsets(IntStream.range(0, node.gpus().size()).boxed().toList())) {
            for (int count = 1; count <= free.size(); count++) {
                assertThat(chosen(node, free, count))
                        .as("%d of %s", count, free)
                        .isEqualTo(bruteForce(node.topology(), free, count));
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "4xRTX8000, 2, '[0, 3]'",
        "4xA100, 2, '[0, 1]'",
        "4xA100, 1, '[2]'",
        "5xRTX3090, 1, '[0]'",
        "dgx-1v, 4, '[4, 5, 6, 7]'"
    })
    void onAnIdleNode(String name, int count, String indices) throws DriverException {
        Profile node = Profiles.load(name);
        assertThat(chosen(node, IntStream.range(0, node.gpus().size()).boxed().toList(), count))
                .hasToString(indices);
    }

    @Test
    void aNodeTooLargeToSearchStillGetsLinkedGpus() {
        var site = new Placement.HostOffer(
                20,
                IntStream.range(0, 64).boxed().toList(),
                new Topology(Map.of(0, Map.of(63, 1200)), Map.of()),
                Set.of());
        List<Integer> chosen =
                Placement.acrossHosts(Map.of("n1", site), true).orElseThrow().get("n1");
        assertThat(chosen).hasSize(20).doesNotHaveDuplicates();
        assertThat(chosen.contains(0)).isEqualTo(chosen.contains(63));
    }

    static List<Integer> chosen(Profile node, List<Integer> free, int count) {
        var table = new LeaseTable();
        table.apply(new Event.Wired(node.topology()), Instant.EPOCH);
        for (Gpu gpu : node.gpus()) {
            table.apply(
                    new Event.Observed(
                            gpu,
                            new Reading.Working(
                                    ComputeMode.DEFAULT, free.contains(gpu.index()) ? List.of() : List.of(1))),
                    Instant.EPOCH);
        }
        var request = new Request(
                "r",
                "alice",
                new Owner.Job("1"),
                count,
                GpuFilter.ANY,
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                Manner.WAIT,
                Instant.EPOCH,
                Tenure.PLAIN,
                Request.NO_QUOTA,
                CALLERS_CPUS);
        var inspect = (Effect.Inspect) table.apply(new Event.Requested(request, Holdings.NONE), Instant.EPOCH)
                .get(0);
        return inspect.gpus().stream().map(Gpu::index).toList();
    }

    static List<Integer> bruteForce(Topology topology, List<Integer> free, int count) {
        Comparator<List<Integer>> rule = Comparator.<List<Integer>>comparingInt(set -> -sum(topology, set))
                .thenComparingInt(set -> -sum(
                        topology,
                        free.stream().filter(gpu -> !set.contains(gpu)).toList()))
                .thenComparingLong(set -> -set.stream()
                        .filter(gpu -> topology.cpus().get(gpu).containsAll(CALLERS_CPUS))
                        .count())
                .thenComparing(List::toString);
        return subsets(free).stream()
                .filter(set -> set.size() == count)
                .min(rule)
                .orElseThrow();
    }

    static int sum(Topology topology, List<Integer> set) {
        return set.stream()
                .mapToInt(one -> set.stream()
                        .filter(other -> other > one)
                        .mapToInt(other -> topology.score(one, other))
                        .sum())
                .sum();
    }

    static List<List<Integer>> subsets(List<Integer> all) {
        return IntStream.range(0, 1 << all.size())
                .mapToObj(bits -> IntStream.range(0, all.size())
                        .filter(i -> (bits >> i & 1) == 1)
                        .mapToObj(all::get)
                        .toList())
                .toList();
    }
}
