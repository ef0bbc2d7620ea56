package org.gpulease.admin.doctor;

import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.batch.doctor.Check;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.server.threads.Threads;

/** Runs checks side by side, and prints their findings in order. No check can hold it past its deadline. */
final class CheckRunner {
    private static final String LINE = "%-5s %-10s %s%n";

    private final Executor threads = Threads.elastic("check");
    private final PrintWriter out;
    private final long deadlineNs;
    private final List<Finding> findings = new ArrayList<>();

    CheckRunner(PrintWriter out, Duration allowed) {
        this.out = out;
        deadlineNs = System.nanoTime() + allowed.toNanos();
    }

    /** Begins work that several checks need. It fails with a TimeoutException a little before they would. */
    <T> CompletableFuture<T> begin(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, threads).orTimeout(nanosLeft() / 10 * 9, TimeUnit.NANOSECONDS);
    }

    void run(List<Check> checks) {
        List<CompletableFuture<List<Finding>>> begun = checks.stream()
                .map(check -> CompletableFuture.supplyAsync(() -> probe(check), threads)
                        .orTimeout(nanosLeft(), TimeUnit.NANOSECONDS)
                        .exceptionally(thrown -> List.of(explain(check, thrown))))
                .toList();
        for (int at = 0; at < checks.size(); at++) {
            for (Finding finding : begun.get(at).join()) {
                print(checks.get(at).topic(), finding);
            }
        }
    }

    private long nanosLeft() {
        return deadlineNs - System.nanoTime();
    }

    private static List<Finding> probe(Check check) {
        try {
            return check.probe().run();
        } catch (IOException e) {
            return List.of(
                    Finding.fail("cannot read a file (" + Text.cause(e) + ")", "check its path and permissions"));
        }
    }

    /** One check's fault must not cost the admin the others' findings. */
    private static Finding explain(Check check, Throwable thrown) {
        if (thrown instanceof TimeoutException || thrown.getCause() instanceof TimeoutException) {
            return check.ifHung();
        }
        return Failure.within(thrown)
                .map(failure -> Finding.fail(failure.getMessage()))
                .orElse(Finding.fail("the check broke down (" + thrown.getCause() + ")", "report this as a bug"));
    }

    private void print(String topic, Finding finding) {
        findings.add(finding);
        String level =
                finding.level() == Finding.Level.OK ? "ok" : finding.level().name();
        out.printf(LINE, level, topic, Text.printable(finding.text()));
        if (!finding.remedy().isEmpty()) {
            out.printf(LINE, "", "", "fix: " + Text.printable(finding.remedy()));
        }
        out.flush();
    }

    /** Prints the sum, and gives the exit code. */
    int conclude() {
        long failed = count(Finding.Level.FAIL);
        out.printf("%n%d ok, %d warned, %d failed%n", count(Finding.Level.OK), count(Finding.Level.WARN), failed);
        out.flush();
        return failed == 0 ? 0 : ExitCode.FAILED.number();
    }

    private long count(Finding.Level level) {
        return findings.stream().filter(finding -> finding.level() == level).count();
    }
}
