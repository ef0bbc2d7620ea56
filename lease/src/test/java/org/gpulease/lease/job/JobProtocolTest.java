package org.gpulease.lease.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.gpulease.lease.GpuFilter;
import org.gpulease.lease.job.SimulatedCluster.Host;
import org.junit.jupiter.api.Test;

/** Seeded simulations of jobs on 2 to 16 hosts. A failure names its seed; -Dseeds=N runs more of them. */
class JobProtocolTest {
    private static final int SEEDS = Integer.getInteger("seeds", 1000);
    private static final int STORM_MILLIS = 40_000;

    /** By then the storm is over, and all that it delayed has arrived or lapsed. */
    private static final int SETTLED_MILLIS = 120_000;

    private final Map<String, Integer> outcomes = new TreeMap<>();
    private SimulatedCluster cluster;
    private Random random;
    private int lastSession;

    @Test
    void aJobGetsAllOrNothingAndLeavesNothingBehind() {
        forSeeds(SEEDS, STORM_MILLIS, size -> {
            for (int job = 0; job < 4; job++) {
                String id = job + ".head";
                cluster.after(random.nextInt(random.nextBoolean() ? 50 : STORM_MILLIS), () -> submit(id));
            }
            cluster.after(random.nextInt(STORM_MILLIS), cluster.hosts.get(random.nextInt(size))::crash);
            cluster.runToRest();
            assertNothingIsReserved();

            // What the periodic sweep does once the batch system no longer has the jobs.
            cluster.hosts.forEach(host -> List.copyOf(host.records.values())
                    .forEach(record -> host.ask(new JobRequest.Drop(record), result -> {})));
            cluster.runToRest();
            cluster.hosts.forEach(host -> assertThat(List.of(host.records, host.holders, host.variables))
                    .as("leak on %s", host.name)
                    .allMatch(Map::isEmpty));
        });
        assertThat(outcomes)
                .containsKeys("Granted", "Lacking", "Failed", "crashed", "fenced", "not fenced")
                .allSatisfy((outcome, count) -> assertThat(count).isGreaterThan(SEEDS / 50));
    }

    @Test
    void ofJobsThatTryForTheSameGpusAtOnceExactlyOneGetsThem() {
        forSeeds(SEEDS / 5, 0, size -> {
            List<JobResult> results = new ArrayList<>();
            for (int job = 0; job < 3; job++) {
                JobRun run = newRun(job + ".head", size, SimulatedCluster.GPUS);
                first(run)
                        .ask(
                                start(run, Map.of()),
                                begun -> first(run).ask(take(run), result -> results.add(result.orElseThrow())));
            }
            cluster.runToRest();
            assertThat(results)
                    .hasSize(3)
                    .filteredOn(JobResult.Granted.class::isInstance)
                    .as("winners")
                    .hasSize(1);
        });
    }

    @Test
    void onlyAFencedJobStartsOnHostsWhoseFreeGpusDiffer() {
        forSeeds(SEEDS / 5, 0, size -> {
            JobRun run = newRun("1.head", size, 2);
            JobRun other = newRun("2.head", size, 2);
            for (int place = 0; place < size; place++) {
                int taken = 2 * (place % 2);
                cluster.hosts.get(place).holders.putAll(Map.of(taken, other, taken + 1, other));
            }
            Map<String, Demand> demands = new HashMap<>();
            run.hosts().forEach(host -> demands.put(host.name(), Demand.any(2)));
            List<JobResult> results = new ArrayList<>();
            first(run).ask(start(run, demands), result -> results.add(result.orElseThrow()));
            cluster.runToRest();
            if (canAllFence(run)) {
                assertHasAll(run);
            } else {
                assertHasNothing(run);
                assertThat(results).singleElement().asString().contains("the same GPU numbers on all hosts");
            }
        });
    }

    private void forSeeds(int seeds, int stormMillis, IntConsumer simulation) {
        for (int seed = 0; seed < seeds; seed++) {
            int size = 2 + seed % 15;
            random = new Random(seed);
            cluster = new SimulatedCluster(random, size, stormMillis);
            assertThatCode(() -> simulation.accept(size)).as("seed %d", seed).doesNotThrowAnyException();
        }
    }

    /** The job asks for its GPUs in its prologue, or later through gpu-free. */
    private void submit(String id) {
        JobRun run = newRun(id, 1 + random.nextInt(cluster.hosts.size()), 1 + random.nextInt(2));
        if (random.nextBoolean()) {
            Map<String, Demand> demands = new HashMap<>();
            run.hosts().forEach(host -> demands.put(host.name(), Demand.any(host.slots())));
            first(run).ask(start(run, demands), result -> judge(run, result, false));
        } else {
            first(run).ask(start(run, Map.of()), begun -> gpuFree(run));
        }
    }

    private void gpuFree(JobRun run) {
        first(run).ask(take(run), result -> judge(run, result, true));
    }

    private void judge(JobRun run, Optional<JobResult> result, boolean running) {
        outcomes.merge(result.map(known -> known.getClass().getSimpleName()).orElse("crashed"), 1, Integer::sum);
        if (result.orElse(null) instanceof JobResult.Granted granted) {
            assertThat(granted.indices())
                    .allSatisfy((host, share) ->
                            assertThat(cluster.host(host).heldBy(run)).isEqualTo(share));
            assertHasAll(run);
            outcomes.merge(canAllFence(run) ? "fenced" : "not fenced", 1, Integer::sum);
            cluster.after(random.nextInt(random.nextBoolean() ? 1000 : 60_000), () -> {
                assertHasAll(run);
                if (running && random.nextBoolean()) {
                    first(run).ask(new JobRequest.Release(run), released -> tryAgainOrSettle(run, released, true));
                } else {
                    end(run);
                }
            });
        } else {
            tryAgainOrSettle(run, result, running);
        }
    }

    private void tryAgainOrSettle(JobRun run, Optional<JobResult> result, boolean running) {
        if (result.isPresent() && random.nextBoolean()) {
            cluster.after(200, running ? () -> gpuFree(run) : () -> end(run));
            return;
        }
        cluster.after(SETTLED_MILLIS, () -> {
            // A caller whose daemon crashed cannot know which of the two it is.
            if (result.isEmpty() && run.equals(first(run).variables.get(run.id()))) {
                assertHasAll(run);
            } else {
                assertHasNothing(run);
                assertThat(first(run).gpuFiles.getOrDefault(run, Map.of()))
                        .as("GPU file")
                        .isEmpty();
            }
            end(run);
        });
    }

    private void end(JobRun run) {
        int crashes = first(run).crashes;
        first(run).ask(new JobRequest.End(run.id()), ended -> {
            // A first host that crashes forgets whom it has yet to tell. The sweep sees to those.
            cluster.after(SETTLED_MILLIS, () -> {
                if (first(run).crashes == crashes) {
                    assertHasNothing(run);
                }
            });
            if (random.nextInt(3) == 0) {
                cluster.after(1, () -> submit(run.id()));
            }
        });
    }

    private boolean canAllFence(JobRun run) {
        return run.hosts().stream().allMatch(host -> cluster.host(host.name()).canFence);
    }

    /** The job sees the same numbers on all hosts: from 0 if it is fenced, and else the hosts' own. */
    private void assertHasAll(JobRun run) {
        boolean fenced = canAllFence(run);
        for (JobRun.HostSlots slots : run.hosts()) {
            Host host = cluster.host(slots.name());
            assertThat(host.records.get(run.id()).fenced())
                    .as("fenced on %s", host.name)
                    .isEqualTo(fenced);
            assertThat(host.heldBy(run))
                    .as("GPUs of a running job on %s", host.name)
                    .hasSize(slots.slots());
            assertThat(first(run).gpuFiles.get(run).get(host.name))
                    .as("GPU file for %s", host.name)
                    .isEqualTo(
                            fenced ? IntStream.range(0, slots.slots()).boxed().toList() : host.heldBy(run))
                    .isEqualTo(first(run).gpuFiles.get(run).get(run.motherSuperior()));
            assertThat(host.variables.get(run.id()))
                    .as("variables on %s", host.name)
                    .isEqualTo(run);
        }
    }

    private void assertHasNothing(JobRun run) {
        for (Host host : cluster.hosts) {
            assertThat(host.heldBy(run)).as("GPUs left on %s", host.name).isEmpty();
            assertThat(host.variables.values())
                    .as("variables left on %s", host.name)
                    .doesNotContain(run);
        }
    }

    private void assertNothingIsReserved() {
        cluster.hosts.forEach(host -> assertThat(host.records.values())
                .as("reservations left on %s", host.name)
                .noneMatch(record -> record.stage() == JobRecord.Stage.RESERVED));
    }

    private JobRun newRun(String id, int size, int slots) {
        List<Host> shuffled = new ArrayList<>(cluster.hosts);
        Collections.shuffle(shuffled, random);
        List<JobRun.HostSlots> hosts = shuffled.stream()
                .limit(size)
                .map(host -> new JobRun.HostSlots(host.name, slots))
                .toList();
        return new JobRun("Torque", id, "", "alice", hosts, hosts.get(0).name(), "", "", ++lastSession + "@1");
    }

    private Host first(JobRun run) {
        return cluster.host(run.motherSuperior());
    }

    private JobRequest start(JobRun run, Map<String, Demand> demands) {
        return new JobRequest.Start(run, demands, Optional.empty(), false, first(run).canFence);
    }

    private static JobRequest take(JobRun run) {
        return new JobRequest.Take(run, GpuFilter.ANY, Optional.empty(), Instant.EPOCH, false);
    }
}
