package org.gpulease.monitoring.history;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.gpulease.api.Text;
import org.gpulease.api.config.TimeSpan;
import org.gpulease.api.usage.Use;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.peer.Message;
import org.gpulease.peer.PeerClient;
import org.gpulease.server.threads.Threads;

/** The two lines for the end of a job's output, from the histories of all its hosts. */
public record JobSummary(UsageHistory history, PeerClient peers) {
    /** The job's end waits for the summary. */
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    /** MUNGE lets hosts' clocks differ by this much. */
    private static final Duration SKEW = Duration.ofMinutes(5);

    /** This host's part. */
    public CompletableFuture<Use> answer(Message.GetJobUse question) {
        return history.ofJob(
                question.job(), Instant.ofEpochMilli(question.sinceMillis()).minus(SKEW));
    }

    /** For a job that has ended. It never fails, and gives "" for a job that had no GPU. */
    public CompletableFuture<String> of(JobRecord job, Executor thread) {
        var question =
                new Message.GetJobUse(Message.GetJobUse.VERSION, job.run().id(), job.sinceMillis());
        Map<String, Use> answers = new HashMap<>();
        Stream<CompletableFuture<Void>> asked = job.sharers().stream()
                .map(host -> (host.equals(job.host())
                                ? answer(question)
                                : peers.ask(host, question, Use.class, PATIENCE))
                        .thenAcceptAsync(use -> answers.put(host, use), thread));
        return Threads.atMost(PATIENCE, Threads.all(asked)).thenApplyAsync(over -> text(job, answers), thread);
    }

    private static String text(JobRecord job, Map<String, Use> answers) {
        Use use = answers.values().stream().reduce(Use.NONE, Use::plus);
        List<String> silent = job.sharers().stream()
                .filter(host -> !answers.containsKey(host))
                .toList();
        if (use.leasedSeconds() == 0 && silent.isEmpty()) {
            return "";
        }
        String name = job.run().name().isEmpty() ? "" : " (" + job.run().name() + ")";
        String used = use.utilisation().isPresent()
                ? "used %s (%s%%)"
                        .formatted(
                                time(use.usedSeconds()),
                                Math.round(100 * use.utilisation().getAsDouble()))
                : "its use was not measured";
        String memory = use.peakMib() < 0 ? "unknown" : use.peakMib() + " MiB";
        String energy = use.kilowattHours().isPresent()
                ? String.format(Locale.ROOT, "%.3f kWh", use.kilowattHours().getAsDouble())
                : "unknown";
        String lacking = silent.isEmpty() ? "" : "; no figures came from " + String.join(", ", silent);
        return line("job " + job.run().id() + name + " leased " + time(use.leasedSeconds()) + " of GPU time and "
                        + used)
                + line("peak memory on one GPU " + memory + ", energy " + energy + lacking);
    }

    private static String time(double seconds) {
        return TimeSpan.format(Duration.ofMillis(Math.round(seconds * 1000)));
    }

    private static String line(String text) {
        return "gpulease: " + Text.printable(text) + "\n";
    }
}
