package org.gpulease.system.cluster;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;

/** A job on the real cluster. */
record BatchJob(TorqueCluster cluster, String id) {
    /** A script that reports what it was given, for {@link #awaitReport}, and runs until it is {@link #finish}ed. */
    static final String PROBE = """
        echo "host=$(hostname);devices=${CUDA_VISIBLE_DEVICES-unset};order=$CUDA_DEVICE_ORDER;limit=$(ulimit -f);\
        sees=$(/run/cuda-app -c);file=$(cat "$PBS_GPUFILE" 2>/dev/null | paste -sd ' ')" >>"$HOME/$PBS_JOBID.report"
        until [ -e "$HOME/$PBS_JOBID.finish" ]; do sleep 0.1; done
        """;

    /** What one run of {@link #PROBE} saw. */
    record Report(
            String host, String devices, String order, String fileSizeLimit, String seenByCuda, List<String> gpuFile) {}

    String number() {
        return id.substring(0, id.indexOf('.'));
    }

    BatchJob task(int index) {
        return new BatchJob(cluster, id.replace("[]", "[" + index + "]"));
    }

    /** As its owner sees it in qstat -f; "" if unset. */
    String attribute(String name) {
        String prefix = "    " + name + " = ";
        return cluster.user("qstat", "-f", "-1", id).run().lines().stream()
                .filter(line -> line.startsWith(prefix))
                .map(line -> line.substring(prefix.length()).strip())
                .collect(joining());
    }

    BatchJob await(String name, String part) {
        Eventually.holds(() -> assertThat(attribute(name))
                .as(() -> cluster.root(TorqueCluster.HEAD, "qstat", "-f", "-1", id)
                        .run()
                        .out())
                .contains(part));
        return this;
    }

    private Path file(String extension) {
        return cluster.machines.home.resolve(id + extension);
    }

    boolean hasReported() {
        return Files.exists(file(".report"));
    }

    Report awaitReport() {
        return awaitReport(1);
    }

    /** Waits for the report of its first run, its second and so on. */
    Report awaitReport(int run) {
        Eventually.holds(() -> assertThat(Scratch.read(file(".report")).lines())
                .as(() -> cluster.root(TorqueCluster.HEAD, "qstat", "-f", "-1", id)
                        .run()
                        .out())
                .hasSize(run));
        List<String> values = Stream.of(Scratch.read(file(".report"))
                        .lines()
                        .toList()
                        .get(run - 1)
                        .split(";", -1))
                .map(field -> field.substring(field.indexOf('=') + 1))
                .toList();
        return new Report(
                values.get(0),
                values.get(1),
                values.get(2),
                values.get(3),
                values.get(4),
                values.get(5).isEmpty() ? List.of() : List.of(values.get(5).split(" ", -1)));
    }

    /** The GPUs that are leased to it, by their hosts' own indices, as in n1-gpu3. */
    List<String> gpus() {
        return TorqueCluster.NODES.stream()
                .flatMap(host -> indicesOn(host).stream().map(index -> host + "-gpu" + index))
                .toList();
    }

    private List<Integer> indicesOn(String host) {
        return Launch.of("ls", cluster.node(host).runDir().resolve("leases")).run().lines().stream()
                .filter(name -> name.endsWith("+job+" + id))
                .flatMap(name -> Stream.of(name.substring(0, name.indexOf('+')).split(",", -1)))
                .map(Integer::valueOf)
                .sorted()
                .toList();
    }

    /** What {@code cuda-app -c} prints on a host where it sees the job's GPUs and no others. */
    String ownGpusOn(String host) {
        return host + " " + indicesOn(host).stream().map(StandIn::uuid).collect(joining(","));
    }

    /** Checks that the run saw the job's own GPUs, numbered from 0 on each host. */
    void assertFenced(Report report) {
        List<String> fromZero = new ArrayList<>();
        for (String host : TorqueCluster.NODES) {
            IntStream.range(0, indicesOn(host).size()).forEach(number -> fromZero.add(host + "-gpu" + number));
        }
        assertThat(report.gpuFile()).containsExactlyInAnyOrderElementsOf(fromZero);
        assertThat(report.seenByCuda()).isEqualTo(ownGpusOn(report.host()));
    }

    void letGo() {
        Scratch.write(file(".finish"), "");
    }

    void finish() {
        letGo();
        succeed();
    }

    /** Waits for it to end with status 0, and gives the output that Torque delivered. */
    String succeed() {
        await("job_state", "C");
        assertThat(attribute("exit_status")).as("job %s: %s", id, output()).isEqualTo("0");
        return output();
    }

    String output() {
        String name = "job.o" + number().replace('[', '-').replace("]", "");
        return Scratch.read(cluster.machines.home.resolve(name));
    }

    /** Checks that these {@link #gpus}, and no others of the cluster, are leased and in that mode. */
    static void assertLeased(TorqueCluster cluster, Collection<String> gpus, String mode) {
        for (String host : TorqueCluster.NODES) {
            List<String> states = cluster.node(host).states();
            List<String> modes = cluster.node(host).gpus().modes();
            for (int index = 0; index < TorqueCluster.GPUS; index++) {
                assertThat(states.get(index) + " " + modes.get(index))
                        .as("GPU %d of %s", index, host)
                        .isEqualTo(gpus.contains(host + "-gpu" + index) ? "leased " + mode : "free default");
            }
        }
    }
}
