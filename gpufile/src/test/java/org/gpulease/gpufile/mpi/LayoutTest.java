package org.gpulease.gpufile.mpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LayoutTest {
    private static final List<String> AMBER = List.of("apptainer", "exec", "md.sif", "/opt/pmemd.cuda_SPFP.MPI", "-O");

    private static Map<String, Integer> hosts(List<Integer> gpus) {
        Map<String, Integer> hosts = new LinkedHashMap<>();
        gpus.forEach(count -> hosts.put("n" + (hosts.size() + 1), count));
        return hosts;
    }

    @ParameterizedTest
    @CsvSource({
        ", 1, n1:1 n2:3",
        ", 2, n1:2 n2:6",
        "1, 1, n1:1",
        "3, 1, n1:1 n2:2",
        "6, 1, n1:2 n2:4",
        "3, 2, n1:2 n2:1"
    })
    void placesRanksOnUnequalHosts(Integer ranks, int ranksPerGpu, String expected) {
        Layout layout = Layout.of(hosts(List.of(1, 3)), Optional.ofNullable(ranks), ranksPerGpu);

        assertThat(layout.hosts())
                .map(host -> host.name() + ":" + host.ranks())
                .containsExactly(expected.split(" ", -1));
    }

    @Property(seed = "7")
    void startsEveryRankAndCrowdsNoGpuMoreThanItMust(
            @ForAll @Size(min = 1, max = 6) List<@IntRange(min = 1, max = 8) Integer> gpus,
            @ForAll @IntRange(min = 1, max = 100) int ranks) {
        int total = gpus.stream().mapToInt(count -> count).sum();
        int mostPerGpu = (ranks + total - 1) / total;

        Layout layout = Layout.of(hosts(gpus), Optional.of(ranks), 1);

        assertThat(layout.ranks()).isEqualTo(ranks);
        assertThat(layout.hosts()).allMatch(host -> host.ranks() <= host.gpus() * mostPerGpu);
        assertThat(layout.needForDefaultMode(List.of("lmp")).isPresent()).isEqualTo(ranks > total);
    }

    @Test
    void amberNeedsDefaultModeOnlyWithSeveralRanksOnAHost() {
        assertThat(Layout.of(hosts(List.of(1, 1)), Optional.empty(), 1).needForDefaultMode(AMBER))
                .isEmpty();
        assertThat(Layout.of(hosts(List.of(1, 2)), Optional.empty(), 1).needForDefaultMode(AMBER))
                .isPresent();
    }

    @Test
    void onlyAmbersNgCountsReplicas() {
        assertThat(Amber.groups(List.of("bin/pmemd.cuda.MPI", "-O", "-ng", "24")))
                .contains("24");
        assertThat(Amber.groups(List.of("analyse", "-ng", "24"))).isEmpty();
        assertThat(Amber.groups(AMBER)).isEmpty();
    }

    @Test
    void refusesTooManyRanks() {
        assertThatThrownBy(() -> Layout.of(hosts(List.of(4)), Optional.empty(), RankCount.MOST))
                .hasMessageContaining("over the limit");
    }
}
