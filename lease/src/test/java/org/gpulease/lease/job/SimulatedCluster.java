package org.gpulease.lease.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Hosts that each run a real {@link JobTable}, with a model of their disks, GPUs and network. Time is simulated. While
 * the storm lasts, messages are lost, repeated and delayed past one another, and steps fail or hang.
 */
final class SimulatedCluster {
    static final int GPUS = 4;

    private record Due(long millis, long number, Runnable action) {}

    final Random random;
    final List<Host> hosts;
    private final long stormMillis;
    private final Queue<Due> agenda =
            new PriorityQueue<>(Comparator.comparingLong(Due::millis).thenComparingLong(Due::number));
    private long nowMillis = 1;
    private long lastNumber;

    SimulatedCluster(Random random, int size, long stormMillis) {
        this.random = random;
        this.stormMillis = stormMillis;
        hosts = IntStream.range(0, size)
                .mapToObj(number -> new Host("n" + number))
                .toList();
    }

    Host host(String name) {
        return hosts.get(Integer.parseInt(name.substring(1)));
    }

    void after(long millis, Runnable action) {
        agenda.add(new Due(nowMillis + millis, ++lastNumber, action));
    }

    /** Fails if the hosts never come to rest, or a request is left waiting when they do. */
    void runToRest() {
        while (!agenda.isEmpty()) {
            Due next = agenda.remove();
            nowMillis = next.millis();
            if (nowMillis > 3_600_000) {
                throw new AssertionError("the hosts are still busy after an hour");
            }
            next.action().run();
        }
        hosts.forEach(
                host -> assertThat(host.callers).as("deadlock on %s", host.name).isEmpty());
    }

    private boolean mishap(int percent) {
        return nowMillis < stormMillis && random.nextInt(100) < percent;
    }

    /** Delivers it once, twice or never. */
    private void transmit(Runnable arrival) {
        int copies = mishap(2) ? 0 : mishap(15) ? 2 : 1;
        for (int copy = 0; copy < copies; copy++) {
            after(random.nextInt(mishap(copy == 0 ? 3 : 70) ? 20_000 : 20), arrival);
        }
    }

    final class Host {
        final String name;
        final boolean canFence = random.nextInt(8) > 0;

        // These outlast a restart.
        final Map<String, JobRecord> records = new TreeMap<>();
        final Map<Integer, JobRun> holders = new TreeMap<>();
        final Map<String, JobRun> variables = new TreeMap<>();
        final Map<JobRun, Map<String, List<Integer>>> gpuFiles = new HashMap<>();

        int crashes;
        private boolean up = true;
        private JobTable table = new JobTable(true, 1);
        private final Map<Long, Consumer<Optional<JobResult>>> callers = new TreeMap<>();

        Host(String name) {
            this.name = name;
        }

        /** Waits for the daemon to be up. The result is empty if it crashes before it answers. */
        void ask(JobRequest request, Consumer<Optional<JobResult>> caller) {
            if (up) {
                callers.put(++lastNumber, caller);
                apply(new JobEvent.Requested(lastNumber, request));
            } else {
                after(100, () -> ask(request, caller));
            }
        }

        void crash() {
            if (up) {
                up = false;
                crashes++;
                callers.values().forEach(caller -> after(0, () -> caller.accept(Optional.empty())));
                callers.clear();
                after(random.nextInt(3000), () -> {
                    up = true;
                    table = new JobTable(true, 1);
                    apply(new JobEvent.Recovered(List.copyOf(records.values())));
                });
            }
        }

        List<Integer> heldBy(JobRun run) {
            return holders.keySet().stream()
                    .filter(index -> holders.get(index).equals(run))
                    .toList();
        }

        /** No work and no connection outlasts the daemon that had it. */
        private Runnable unlessCrashed(Runnable action) {
            int crashesBefore = up ? crashes : -1;
            return () -> {
                if (crashes == crashesBefore) {
                    action.run();
                }
            };
        }

        private void apply(JobEvent event) {
            for (JobEffect effect : table.apply(event, Instant.ofEpochMilli(nowMillis))) {
                if (effect instanceof JobEffect.Perform perform) {
                    begin(perform.id(), perform.step());
                } else if (effect instanceof JobEffect.Finished finished) {
                    Consumer<Optional<JobResult>> caller = callers.remove(finished.id());
                    after(0, () -> caller.accept(Optional.of(finished.result())));
                }
            }
        }

        private void begin(long id, JobStep step) {
            int crashesBefore = crashes;
            Consumer<Answer> done = answer -> {
                if (crashes == crashesBefore) {
                    apply(new JobEvent.StepDone(id, answer));
                }
            };
            if (step instanceof JobStep.Sleep sleep) {
                after(sleep.time().toMillis(), () -> done.accept(Answer.DONE));
            } else if (step instanceof JobStep.Send send) {
                Host peer = host(send.order().host());
                transmit(peer.unlessCrashed(() -> peer.ask(
                        send.order(),
                        result -> result.ifPresent(
                                answered -> transmit(() -> done.accept(((JobResult.Answered) answered).answer()))))));
                after(Order.TIMEOUT.toMillis(), () -> done.accept(Answer.failed("no answer")));
            } else {
                after(random.nextInt(mishap(1) && random.nextBoolean() ? 40_000 : 10), unlessCrashed(() -> {
                    done.accept(perform(step));
                    // Between two steps is where a crash does the most harm.
                    if (mishap(1) && random.nextBoolean()) {
                        crash();
                    }
                }));
            }
        }

        private Answer perform(JobStep step) {
            if (step instanceof JobStep.Offer offer) {
                return offer(offer.order().run().id());
            } else if (step instanceof JobStep.Store store) {
                if (store.record().stage() != JobRecord.Stage.NO_GPUS && mishap(1)) {
                    return Answer.failed("the disk is full");
                }
                records.put(store.record().run().id(), store.record());
            } else if (step instanceof JobStep.Delete delete) {
                records.remove(delete.jobId());
            } else if (step instanceof JobStep.Acquire acquire) {
                if (mishap(2) || acquire.order().indices().stream().anyMatch(holders::containsKey)) {
                    return Answer.failed("a GPU is in use");
                }
                acquire.order()
                        .indices()
                        .forEach(index -> holders.put(index, acquire.order().run()));
            } else if (step instanceof JobStep.Activate activate) {
                variables.put(activate.record().run().id(), activate.record().run());
            } else if (step instanceof JobStep.Revoke revoke) {
                variables.remove(revoke.jobId());
                holders.values().removeIf(run -> run.id().equals(revoke.jobId()));
            } else if (step instanceof JobStep.Publish publish) {
                gpuFiles.put(publish.run(), publish.indices());
            }
            return Answer.DONE;
        }

        private Answer offer(String jobId) {
            List<Answer.Offered> gpus = IntStream.range(0, GPUS)
                    .mapToObj(index -> new Answer.Offered(
                            index,
                            index,
                            true,
                            !holders.containsKey(index)
                                    || holders.get(index).id().equals(jobId),
                            false,
                            Collections.nCopies(GPUS, 0)))
                    .toList();
            return new Answer("", gpus, false, "", canFence);
        }
    }
}
