package org.gpulease.system.cluster;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.DoubleToIntFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** What happened to a batch of jobs, by their own clocks and the GPUs that they could open. */
record Schedule(List<Run> runs) {
    private static final double STEP = 0.05;

    /**
     * One job. Its times are in seconds.
     *
     * @param launched when its script began
     * @param began when it had its GPUs, which for a gpu-free job is later
     */
    record Run(String id, double launched, double began, double ended, List<String> gpus) {
        boolean holdsAt(double time) {
            return began <= time && time < ended;
        }

        int hosts() {
            return (int) gpus.stream().map(Schedule::host).distinct().count();
        }
    }

    private static String host(String gpu) {
        return gpu.substring(0, gpu.lastIndexOf("-gpu"));
    }

    /** Pairs of jobs that had one GPU at one time. */
    List<String> clashes() {
        return runs.stream()
                .flatMap(one -> runs.stream()
                        .filter(other -> !other.equals(one)
                                && one.holdsAt(other.began())
                                && !Collections.disjoint(one.gpus(), other.gpus()))
                        .map(other -> one + " and " + other))
                .toList();
    }

    /** The mean share of all GPUs, from that time to the last job's end, that the count gives. */
    private double share(double from, DoubleToIntFunction gpusAt) {
        double end = runs.stream().mapToDouble(Run::ended).max().orElseThrow();
        return DoubleStream.iterate(from, time -> time < end, time -> time + STEP)
                        .mapToInt(gpusAt)
                        .average()
                        .orElseThrow()
                / (TorqueCluster.NODES.size() * TorqueCluster.GPUS);
    }

    double usedShare(double from) {
        return share(
                from,
                time -> runs.stream()
                        .filter(run -> run.holdsAt(time))
                        .mapToInt(run -> run.gpus().size())
                        .sum());
    }

    double wastedShare(double from) {
        return share(from, this::startableAt);
    }

    /**
     * How many idle GPUs waiting jobs would take if they started in no time, under the policy of the suite's Maui: first
     * come first served, after jobs that already wait in gpu-free. The first job that does not fit reserves the idlest
     * nodes, and later ones may backfill the others.
     */
    private int startableAt(double time) {
        List<Integer> idle = new ArrayList<>();
        for (String node : TorqueCluster.NODES) {
            idle.add(TorqueCluster.GPUS
                    - (int) runs.stream()
                            .filter(run -> run.holdsAt(time))
                            .flatMap(run -> run.gpus().stream())
                            .filter(gpu -> host(gpu).equals(node))
                            .count());
        }
        List<Run> waiting = runs.stream()
                .filter(run -> time < run.began() && !run.gpus().isEmpty())
                .sorted(Comparator.comparing(run -> time < run.launched()))
                .toList();
        int taken = 0;
        boolean reserved = false;
        for (Run run : waiting) {
            int each = run.gpus().size() / run.hosts();
            Collections.sort(idle);
            int[] roomy = IntStream.range(0, idle.size())
                    .filter(node -> idle.get(node) >= each)
                    .limit(run.hosts())
                    .toArray();
            if (roomy.length == run.hosts()) {
                IntStream.of(roomy).forEach(node -> idle.set(node, idle.get(node) - each));
                taken += run.gpus().size();
            } else if (!reserved) {
                reserved = true;
                idle.subList(idle.size() - run.hosts(), idle.size()).clear();
            }
        }
        return taken;
    }
}
