package org.gpulease.monitoring.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.InfoSnapshot;
import io.prometheus.metrics.model.snapshots.InfoSnapshot.InfoDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricMetadata;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.gpulease.api.NodeStatus;
import org.gpulease.api.Text;
import org.gpulease.api.Version;
import org.gpulease.api.usage.Use;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Request;
import org.gpulease.monitoring.history.UsageHistory;
import org.gpulease.monitoring.web.Routes.Content;

/** The node for Prometheus. Sites' alerts and dashboards read these names. A figure that a GPU lacks has no series. */
final class Metrics {
    private static final String PREFIX = "gpulease_";

    private record Point(Labels labels, double value) {}

    private final List<MetricSnapshot> metrics = new ArrayList<>();
    private final NodeStatus node;

    private Metrics(NodeStatus node) {
        this.node = node;
    }

    static Content of(NodeStatus node, Map<String, Use> byUser) {
        var metrics = new Metrics(node);
        metrics.addNode();
        metrics.addGpus();
        metrics.addActivity();
        metrics.addUsers(byUser);
        var text = new ByteArrayOutputStream();
        try {
            PrometheusTextFormatWriter.create().write(text, new MetricSnapshots(metrics.metrics));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new Content(PrometheusTextFormatWriter.CONTENT_TYPE, text.toString(UTF_8));
    }

    private void addNode() {
        info(
                "node",
                "The node's name, gpulease's version, and whether the GPUs are simulated.",
                Stream.of(labels(
                        "node", node.node(),
                        "version", Version.NUMBER,
                        "simulated", node.simulated().isPresent())));
        gauge(
                "driver_up",
                "Whether the NVIDIA driver can be used.",
                one(node.driverFault().isEmpty() ? 1 : 0));
        gauge("waiting_requests", "Requests in the queue.", one(node.waiting().size()));
        gauge(
                "waiting_gpus",
                "The GPUs that they ask for.",
                one(node.waiting().stream().mapToInt(Request::count).sum()));
    }

    private void addGpus() {
        info(
                "gpu",
                "Each GPU's model, and the N of its /dev/nvidiaN.",
                gpus().map(gpu -> labels(
                        gpu, "model", gpu.gpu().name(), "minor", gpu.gpu().minor())));
        gauge(
                "gpu_state",
                "1 for the state that the GPU is in, and 0 for the others.",
                gpus().flatMap(gpu -> Stream.of(GpuStatus.State.values())
                        .map(state -> new Point(labels(gpu, "state", state), gpu.state() == state ? 1 : 0))));
        info("gpu_lease", "Who holds the GPU. A lease outside a job has no job_id.", gpus().flatMap(Metrics::holders));
        gauge(
                "gpu_unleased_processes",
                "Compute processes on the GPU whose user holds no lease on it.",
                gpus().flatMap(Metrics::unleasedProcesses));
    }

    /** The labels of the GPU's outermost leases. Prometheus keeps the label "job" for itself. */
    private static Stream<Labels> holders(GpuStatus gpu) {
        return gpu.leases().stream()
                .filter(lease -> lease.pool().isEmpty())
                .map(lease -> UsageHistory.accountOf(gpu.gpu(), lease))
                .map(holder -> labels(gpu, "user", holder.user(), "job_id", holder.job(), "job_name", holder.jobName()))
                .distinct();
    }

    private static Stream<Point> unleasedProcesses(GpuStatus gpu) {
        Map<Labels, Integer> counts = new HashMap<>();
        for (int pid : gpu.leases().isEmpty() ? gpu.processes() : gpu.intruders()) {
            counts.merge(labels(gpu, "user", gpu.userOf(pid).orElse("")), 1, Integer::sum);
        }
        return counts.entrySet().stream().map(count -> new Point(count.getKey(), count.getValue()));
    }

    private void addActivity() {
        gauge(
                "gpu_memory_bytes",
                "The GPU's memory.",
                figures(gpu -> OptionalLong.of(gpu.gpu().memoryBytes()), 1).filter(point -> point.value() > 0));
        gauge(
                "gpu_memory_used_bytes",
                "The memory in use.",
                figures(gpu -> gpu.activity().usedBytes(), 1));
        gauge(
                "gpu_utilisation_ratio",
                "The share of the last second or less in which a kernel ran.",
                figures(
                        gpu -> gpu.activity().utilisation().stream()
                                .asLongStream()
                                .findAny(),
                        100));
        gauge(
                "gpu_power_watts",
                "The power that the GPU draws.",
                figures(gpu -> gpu.activity().milliwatts(), 1000));
        counter(
                "gpu_energy_joules",
                "The energy that it has drawn since the driver was loaded.",
                figures(gpu -> gpu.activity().millijoules(), 1000));
    }

    private void addUsers(Map<String, Use> byUser) {
        Function<ToDoubleFunction<Use>, Stream<Point>> each = figure -> byUser.entrySet().stream()
                .map(user -> new Point(labels("user", user.getKey()), figure.applyAsDouble(user.getValue())));
        counter("leased_seconds", "GPU time that the user has held.", each.apply(Use::leasedSeconds));
        counter(
                "measured_seconds",
                "The part of the leased time whose utilisation is known.",
                each.apply(Use::measuredSeconds));
        counter("used_seconds", "The measured time, weighted by utilisation.", each.apply(Use::usedSeconds));
    }

    private Stream<GpuStatus> gpus() {
        return node.gpus().stream();
    }

    private Stream<Point> figures(Function<GpuStatus, OptionalLong> figure, double perUnit) {
        return gpus().flatMap(
                        gpu -> figure.apply(gpu).stream().mapToObj(value -> new Point(labels(gpu), value / perUnit)));
    }

    private static Stream<Point> one(int value) {
        return Stream.of(new Point(Labels.EMPTY, value));
    }

    private static Labels labels(GpuStatus gpu, Object... more) {
        return labels("gpu", gpu.gpu().index(), "uuid", gpu.gpu().uuid()).merge(labels(more));
    }

    private static Labels labels(Object... namesAndValues) {
        return Labels.of(Stream.of(namesAndValues)
                .map(text -> Text.printable(String.valueOf(text)))
                .toArray(String[]::new));
    }

    private void info(String name, String help, Stream<Labels> series) {
        metrics.add(new InfoSnapshot(
                new MetricMetadata(PREFIX + name, help),
                series.map(InfoDataPointSnapshot::new).toList()));
    }

    private void gauge(String name, String help, Stream<Point> points) {
        metrics.add(new GaugeSnapshot(
                new MetricMetadata(PREFIX + name, help),
                points.map(point -> GaugeDataPointSnapshot.builder()
                                .labels(point.labels())
                                .value(point.value())
                                .build())
                        .toList()));
    }

    private void counter(String name, String help, Stream<Point> points) {
        metrics.add(new CounterSnapshot(
                new MetricMetadata(PREFIX + name, help),
                points.map(point -> CounterDataPointSnapshot.builder()
                                .labels(point.labels())
                                .value(point.value())
                                .build())
                        .toList()));
    }
}
