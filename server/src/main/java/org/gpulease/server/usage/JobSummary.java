package org.gpulease.server.usage;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.api.config.TimeSpan;
import org.gpulease.api.usage.Use;
import org.gpulease.server.core.Threads;
import org.gpulease.server.jobs.JobRecord;
import org.gpulease.server.peer.Courier;
import org.gpulease.server.store.Json;

/** The two lines for the end of a job's output, from the histories of all its hosts. */
public final class JobSummary {
    private static final String PREFIX = "job-use ";
    private static final int VERSION = 1;

    /** The job's end waits for the summary. */
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    /** MUNGE lets hosts' clocks differ by this much. */
    private static final Duration SKEW = Duration.ofMinutes(5);

    /** What the job's first host asks the others, in this form. */
    public record Question(int version, String job, long sinceMillis) {
        Question checked() {
            Json.requireVersion(version, VERSION);
            return new Question(version, requireNonNull(job), sinceMillis);
        }
    }

    private final UsageHistory history;
    private final Courier courier;

    public JobSummary(UsageHistory history, Courier courier) {
        this.courier = courier;
        this.history = history;
    }

    /** A courier's handler that answers these questions itself, and passes on all else. */
    public static Function<String, CompletableFuture<String>> before(
            UsageHistory history, Function<String, CompletableFuture<String>> handler) {
        return message -> message.startsWith(PREFIX)
                ? answer(history, parse(Question.class, message.substring(PREFIX.length()), Question::checked))
                        .thenApply(Json::write)
                : handler.apply(message);
    }

    private static CompletableFuture<Use> answer(UsageHistory history, Question question) {
        return history.ofJob(
                question.job(), Instant.ofEpochMilli(question.sinceMillis()).minus(SKEW));
    }

    /** For a job that has ended. It never fails, and gives "" for a job that had no GPU. */
    public CompletableFuture<String> of(JobRecord job) {
        var question = new Question(VERSION, job.run().id(), job.sinceMillis());
        Map<String, Use> answers = new ConcurrentHashMap<>();
        Stream<CompletableFuture<Void>> asked = job.sharers().stream()
                .map(host -> (host.equals(job.host())
                                ? answer(history, question)
                                : courier.send(host, PREFIX + Json.write(question), PATIENCE)
                                        .thenApply(reply -> parse(Use.class, reply, use -> use)))
                        .thenAccept(use -> answers.put(host, use)));
        return Threads.atMost(PATIENCE, Threads.all(asked)).thenApply(over -> text(job, Map.copyOf(answers)));
    }

    private static <R extends Record> R parse(Class<R> type, String text, Function<R, R> check) {
        try {
            return Json.read(type, text, check);
        } catch (IOException e) {
            throw new Failure(
                    ExitCode.FAILED, "a question about a job's usage was not understood (" + e.getMessage() + ")");
        }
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
