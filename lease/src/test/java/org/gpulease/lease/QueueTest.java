package org.gpulease.lease;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.gpulease.lease.Holdings.Kind;
import org.gpulease.lease.Refusal.Reason;
import org.gpulease.lease.Request.Manner;
import org.junit.jupiter.api.Test;

/** Who is served when, on four GPUs whose steps all succeed at once. */
class QueueTest {
    final LeaseTable table = new LeaseTable();
    final Map<String, String> granted = new HashMap<>();
    final Map<String, Reason> refused = new HashMap<>();
    final List<Effect.SetMode> restores = new ArrayList<>();
    long clock;

    QueueTest() {
        IntStream.range(0, 4).forEach(index -> observe(index, new Reading.Working(ComputeMode.DEFAULT, List.of())));
    }

    void observe(int index, Reading reading) {
        apply(new Event.Observed(Fixtures.gpu(index), reading));
    }

    void apply(Event event) {
        for (Effect effect : table.apply(event, Instant.EPOCH)) {
            if (effect instanceof Effect.Step step) {
                apply(new Event.StepDone(step.attempt()));
            } else if (effect instanceof Effect.Granted grant) {
                granted.put(grant.lease().id(), Gpu.indices(grant.lease().gpus()));
            } else if (effect instanceof Effect.Refused refusal) {
                refused.put(
                        refusal.refusal().obstacles().request().id(),
                        refusal.refusal().reason());
            } else if (effect instanceof Effect.SetMode set && set.mode().isEmpty()) {
                restores.add(set);
            }
        }
    }

    void ask(String id, int count) {
        ask(id, count, GpuFilter.ANY, Manner.WAIT, Holdings.NONE);
    }

    void ask(String id, int count, GpuFilter filter, Manner manner, Holdings holdings) {
        apply(new Event.Requested(Fixtures.request(id, count, filter, manner, Optional.empty(), ++clock), holdings));
    }

    @Test
    void aWaiterHoldsUpOnlyThoseWhoWantTheSameGpus() {
        ask("a", 1);
        ask("v100s", 2, Fixtures.model("V100"), Manner.WAIT, Holdings.NONE);
        ask("any", 2);
        ask("more", 1);
        assertThat(granted).isEqualTo(Map.of("a", "0", "any", "1,3"));
    }

    @Test
    void activityIsShownAndDecidesNothing() {
        var flatOut = new Activity(
                OptionalInt.of(100), OptionalLong.of(8L << 30), OptionalLong.empty(), OptionalLong.empty());
        observe(0, new Reading.Working(ComputeMode.DEFAULT, List.of()).withActivity(flatOut));
        assertThat(table.gpus().get(0).activity()).isEqualTo(flatOut);
        ask("all", 4);
        assertThat(granted).isEqualTo(Map.of("all", "0,1,2,3"));
    }

    @Test
    void aProloguePassesShellsButGivesWayToARunningJob() {
        ask("a", 1);
        ask("shell", 4);
        ask("job1", 1, GpuFilter.ANY, Manner.STARTING_JOB, Holdings.NONE);
        assertThat(granted).containsEntry("job1", "1");

        ask("job2", 3);
        assertThat(table.openToStartingJobs()).isEmpty();
        ask("job3", 1, GpuFilter.ANY, Manner.STARTING_JOB, Holdings.NONE);
        assertThat(refused).isEqualTo(Map.of("job3", Reason.NONE_FREE));
    }

    @Test
    void aPlaceThatIsKeptIsNeverGranted() {
        ask("job1", 1, GpuFilter.ANY, Manner.KEEP_PLACE, Holdings.NONE);
        ask("a", 1);
        assertThat(granted).isEmpty();
        apply(new Event.Ended("job1"));
        assertThat(granted).isEqualTo(Map.of("a", "0"));
    }

    @Test
    void reuseDoesNotQueue() {
        ask("other", 2);
        ask("first", 1);
        ask("large", 4);
        ask("again", 1, GpuFilter.ANY, Manner.WAIT, Fixtures.holdings(Kind.SPENT, List.of("first")));
        assertThat(granted).containsEntry("again", "2");
        assertThat(table.lease("first")).isEmpty();
    }

    void askHolding(String id, int count, Kind kind, String... held) {
        ask(id, count, GpuFilter.ANY, Manner.WAIT, Fixtures.holdings(kind, List.of(held)));
    }

    @Test
    void anIdleLeaseIsTakenOnlyWhenNoGpuIsFree() {
        ask("other", 2);
        ask("first", 1);
        askHolding("second", 1, Kind.IDLE, "first");
        askHolding("third", 1, Kind.IDLE, "first", "second");
        assertThat(granted).containsEntry("second", "3").containsEntry("third", "2");
        assertThat(table.lease("second")).isPresent();
    }

    @Test
    void aDoubtfulLeaseIsTakenOnlyToEndAWaitWithoutEnd() {
        ask("a", 2);
        ask("b", 2);
        askHolding("a2", 2, Kind.DOUBTFUL, "a");
        assertThat(granted).doesNotContainKey("a2");
        askHolding("b2", 2, Kind.DOUBTFUL, "b");
        assertThat(granted).containsEntry("b2", "2,3").doesNotContainKey("a2");
        assertThat(refused).isEmpty();
    }

    @Test
    void aSpentLeaseIsReadAgainUntilItsProgramHasLeft() {
        ask("first", 4);
        observe(1, new Reading.Working(ComputeMode.DEFAULT, List.of(77)));
        askHolding("again", 1, Kind.SPENT, "first");
        assertThat(table.contested()).containsExactly(Fixtures.gpu(1));
        observe(1, new Reading.Working(ComputeMode.DEFAULT, List.of()));
        assertThat(granted).containsKey("again");
    }

    @Test
    void aLentLeaseServesOneBorrowerForEachGpu() {
        ask("wrapper", 4);
        askHolding("a", 3, Kind.LENT, "wrapper");
        askHolding("b", 2, Kind.LENT, "wrapper");
        assertThat(table.lease("a").orElseThrow().pool()).contains("wrapper");
        assertThat(granted).doesNotContainKey("b");
        apply(new Event.Ended("a"));
        assertThat(granted).containsEntry("b", "0,1");
        var holdings =
                new Holdings(List.of(new Holdings.Holding("b", Kind.IDLE), new Holdings.Holding("wrapper", Kind.LENT)));
        ask("b2", 3, GpuFilter.ANY, Manner.WAIT, holdings);
        assertThat(granted).containsKey("b2");
        assertThat(table.lease("b")).isEmpty();
    }

    @Test
    void aRequestThatFailsGivesNothingBack() {
        ask("other", 3);
        ask("first", 1);
        ask("again", 2, GpuFilter.ANY, Manner.NO_WAIT, Fixtures.holdings(Kind.SPENT, List.of("first")));
        assertThat(refused).containsEntry("again", Reason.NONE_FREE);
        assertThat(table.lease("first")).isPresent();
    }

    @Test
    void aShellThatHoldsWhatTheHeadOfTheQueueNeedsIsInADeadlock() {
        ask("first", 1);
        ask("large", 4);
        ask("second", 1, GpuFilter.ANY, Manner.WAIT, Fixtures.holdings(Kind.KEPT, List.of("first")));
        assertThat(refused).isEqualTo(Map.of("second", Reason.DEADLOCK));
    }

    @Test
    void aWaiterWhoseGpusFailedHoldsNobodyUp() {
        ask("a", 1);
        ask("large", 4);
        ask("small", 1);
        observe(3, new Reading.Faulty("lost"));
        assertThat(granted).containsEntry("small", "1").doesNotContainKey("large");
    }

    @Test
    void aGpuThatIsHandedOnKeepsItsMode() {
        ask("a", 4);
        ask("b", 3);
        restores.clear();
        apply(new Event.Ended("a"));
        assertThat(restores).extracting(Effect.SetMode::gpu).containsExactly(Fixtures.gpu(3));
    }

    @Test
    void aUserHasOnlySoManyWaiters() {
        ask("a", 4);
        IntStream.rangeClosed(0, LeaseTable.MOST_WAITERS_PER_USER).forEach(i -> ask("w" + i, 1));
        assertThat(refused).isEqualTo(Map.of("w" + LeaseTable.MOST_WAITERS_PER_USER, Reason.QUEUE_FULL));
    }

    @Test
    void sharedLeasesSpreadAndDoNotStarveAnExclusiveOne() {
        ask("a", 2);
        IntStream.range(0, 3).forEach(i -> ask("shared" + i, 1));
        assertThat(granted).containsAllEntriesOf(Map.of("shared0", "2", "shared1", "3", "shared2", "2"));
        ask("b", 1);
        ask("shared3", 1);
        assertThat(granted).doesNotContainKeys("b", "shared3");
        apply(new Event.Ended("shared1"));
        assertThat(granted).containsAllEntriesOf(Map.of("b", "3", "shared3", "2"));
    }

    @Test
    void aUserAtTheQuotaWaitsAndHoldsNobodyUp() {
        ask("capped1", 2);
        ask("capped2", 1);
        ask("a", 1);
        assertThat(granted).isEqualTo(Map.of("capped1", "0,1", "a", "2"));
        ask("capped3", 1, GpuFilter.ANY, Manner.WAIT, Fixtures.holdings(Kind.KEPT, List.of("capped1")));
        assertThat(refused).isEqualTo(Map.of("capped3", Reason.OVER_QUOTA));
        apply(new Event.Ended("capped1"));
        assertThat(granted).containsEntry("capped2", "0");
    }

    @Test
    void hostsWithEqualSharesGetTheSameIndices() {
        BiFunction<Integer, List<Integer>, Placement.HostOffer> site =
                (count, open) -> new Placement.HostOffer(count, open, Topology.UNKNOWN, Set.of());
        var sites = Map.of(
                "n1",
                site.apply(2, List.of(0, 2, 3)),
                "n2",
                site.apply(2, List.of(1, 2, 3)),
                "n3",
                site.apply(1, List.of(1)));
        assertThat(Placement.acrossHosts(sites, true))
                .contains(Map.of("n1", List.of(2, 3), "n2", List.of(2, 3), "n3", List.of(1)));
        assertThat(Placement.acrossHosts(sites, false))
                .contains(Map.of("n1", List.of(0, 2), "n2", List.of(1, 2), "n3", List.of(1)));
        assertThat(Placement.acrossHosts(Map.of("n1", site.apply(1, List.of(0)), "n3", sites.get("n3")), true))
                .isEmpty();
    }
}
