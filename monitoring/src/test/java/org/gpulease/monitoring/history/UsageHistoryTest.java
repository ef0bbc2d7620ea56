package org.gpulease.monitoring.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.gpulease.api.usage.Grouping;
import org.gpulease.api.usage.UsageQuery;
import org.gpulease.api.usage.UsageReport;
import org.gpulease.api.usage.Use;
import org.gpulease.lease.Activity;
import org.gpulease.lease.Capability;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.Tenure;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Known schedules, on a clock that the test moves, through the ledger and real files. */
class UsageHistoryTest {
    static final long START = Instant.parse("2027-03-01T22:07:00Z").toEpochMilli();
    static final long MINUTE = 60_000;
    static final long HOUR = 60 * MINUTE;

    @TempDir
    Path dir;

    long now = START;
    long offset;
    final Ledger.Clocks clocks = new Ledger.Clocks(() -> this.now, () -> this.offset);
    final Map<Gpu, Supplier<Activity>> activities = new HashMap<>();
    Ledger ledger = new Ledger(clocks);
    Archive archive = new Archive(new HistoryFiles(Path.of("/nonexistent"), 0));

    @BeforeEach
    void start() {
        restart(List.of());
    }

    /** As after kill -9: all that was not saved is lost. */
    void restart(List<Lease> recovered, Lease... endedMeanwhile) {
        ledger = new Ledger(clocks);
        archive = new Archive(new HistoryFiles(dir, 1 << 20));
        ledger.resume(recovered);
        Archive.Left left = archive.recover(
                recovered.stream()
                        .mapToLong(lease -> lease.since().toEpochMilli())
                        .min(),
                ledger.now());
        ledger.reopen(left.open());
        List.of(endedMeanwhile).forEach(ledger::ended);
        ledger.fillGap(recovered, left.until());
    }

    static Gpu gpu(int index) {
        return new Gpu(index, "GPU-" + index, index, "V100", 16L << 30, Capability.UNKNOWN);
    }

    Lease grant(String job, String user, Optional<Lease> pool, int... gpus) {
        var lease = new Lease(
                job,
                user,
                new Owner.Job(job),
                IntStream.of(gpus).mapToObj(UsageHistoryTest::gpu).toList(),
                pool.map(Lease::id),
                Optional.empty(),
                Instant.ofEpochMilli(now),
                Tenure.PLAIN);
        ledger.granted(lease);
        return lease;
    }

    Lease grant(String job, String user, int... gpus) {
        return grant(job, user, Optional.empty(), gpus);
    }

    void work(int index, int percent, long mib, long watts) {
        activities.put(
                gpu(index),
                () -> new Activity(
                        OptionalInt.of(percent),
                        OptionalLong.of(mib << 20),
                        OptionalLong.of(watts * 1000),
                        OptionalLong.empty()));
    }

    /** Polls at once and then every 3 s, and saves every 5 minutes and at the end. */
    void pass(long millis) {
        for (long end = now + millis; now < end; now = Math.min(end, now + 3000)) {
            activities.forEach((gpu, activity) -> ledger.polled(gpu, activity.get()));
            if (now % (5 * MINUTE) == 0) {
                save();
            }
        }
        save();
    }

    void save() {
        Ledger.Due due = ledger.takeDue();
        archive.save(due.closed(), due.open());
    }

    HistorySnapshot history() throws IOException {
        return archive.snapshot(ledger.open());
    }

    Use use(String user, long from, long to) throws IOException {
        var rows = new Rows(
                new UsageQuery(Instant.EPOCH, Optional.empty(), Grouping.USER, Optional.of(user), Optional.empty()));
        history().read(from, to, rows::add);
        return rows.sorted().stream().map(UsageReport.Row::use).reduce(Use.NONE, Use::plus);
    }

    Use use(String user) throws IOException {
        return use(user, 0, Long.MAX_VALUE);
    }

    static void assertMinutes(Use use, double leased, double measured, double used) {
        assertThat(new double[] {use.leasedSeconds() / 60, use.measuredSeconds() / 60, use.usedSeconds() / 60})
                .containsExactly(new double[] {leased, measured, used}, within(0.001));
    }

    @Test
    void aScheduleAddsUpAcrossMidnightARestartAndATornLine() throws IOException {
        work(0, 100, 9000, 300);
        work(1, 50, 4000, 200);
        Lease long1 = grant("1", "alice", 0, 1);
        Lease gone = grant("2", "bob", 2);
        pass(3 * HOUR);
        Files.writeString(dir.resolve("2027-03-02.jsonl"), "{\"version\":1,\"from\":18", StandardOpenOption.APPEND);
        now += 40 * MINUTE;
        restart(List.of(long1, gone), gone);
        pass(HOUR);
        ledger.ended(long1);
        pass(HOUR);
        restart(List.of());

        assertMinutes(use("alice"), 2 * 280, 2 * 240, 1.5 * 240);
        assertThat(use("alice").peakMib()).isEqualTo(9000);
        assertThat(use("alice").kilowattHours().orElseThrow()).isCloseTo(2, within(1e-5));
        assertThat(use("bob")).isEqualTo(new Use(3 * 3600, 0, 0, Use.UNKNOWN, Use.UNKNOWN));
        assertThat(history().read(0, now, entry -> {}))
                .singleElement()
                .asString()
                .contains("1 line of", "2027-03-02");
    }

    @Test
    void aPeriodGetsOnlyItsShareOfALeaseThatIsStillRunning() throws IOException {
        work(0, 25, 1, 1);
        grant("1", "alice", 0);
        pass(2 * HOUR + 4 * MINUTE);
        assertMinutes(use("alice", START + 11 * MINUTE, START + 51 * MINUTE), 40, 40, 10);
        assertMinutes(use("alice", START + 2 * HOUR, Long.MAX_VALUE), 4, 4, 1);
        assertThat(use("alice", 0, START)).isEqualTo(Use.NONE);
    }

    @Test
    void aKillBetweenAppendingAndReplacingTheOpenFileCountsNothingTwice() throws IOException {
        Lease lease = grant("1", "alice", 0);
        pass(7 * MINUTE);
        String before = Files.readString(dir.resolve("open.jsonl"));
        pass(2 * MINUTE);
        Files.writeString(dir.resolve("open.jsonl"), before);
        restart(List.of(lease));
        assertMinutes(use("alice"), 9, 0, 0);
    }

    @Test
    void aLeaseFromBeforeTheHistoryOrTheLastSaveCountsFromItsStart() throws IOException {
        Lease first = grant("1", "alice", 0);
        now += 72 * HOUR;
        restart(List.of(first));
        pass(MINUTE);
        now += MINUTE;
        Lease second = grant("2", "bob", 1);
        now += MINUTE;
        restart(List.of(first, second));
        assertMinutes(use("alice"), 72 * 60 + 3, 0, 0);
        assertMinutes(use("bob"), 1, 0, 0);
    }

    @Test
    void nestedLeasesCountOnlyOnceTheirPoolsAreGone() throws IOException {
        Lease outer = grant("1", "outer", 0, 1);
        Lease middle = grant("2", "middle", Optional.of(outer), 0);
        grant("3", "inner", Optional.of(middle), 0);
        pass(MINUTE);
        ledger.ended(middle);
        pass(MINUTE);
        ledger.ended(outer);
        pass(5 * MINUTE);
        assertMinutes(use("outer"), 4, 0, 0);
        assertMinutes(use("middle"), 0, 0, 0);
        assertMinutes(use("inner"), 5, 0, 0);
    }

    List<UsageReport.Row> jobs(String typed) throws IOException {
        var rows = new Rows(
                new UsageQuery(Instant.EPOCH, Optional.empty(), Grouping.JOB, Optional.empty(), Optional.of(typed)));
        assertThat(history().read(0, Long.MAX_VALUE, rows::add)).isEmpty();
        return rows.sorted();
    }

    @Test
    void aJobThatIsNamedLateAndOddlyHasOneRow() throws IOException {
        Lease lease = grant("7", "alice", 0);
        pass(MINUTE);
        ledger.renamed(lease.withOwner(new Owner.Job("7", "fold\tall")));
        pass(20 * MINUTE);

        assertThat(jobs("7")).singleElement().satisfies(row -> {
            assertThat(row.account().jobName()).isEqualTo("fold?all");
            assertMinutes(row.use(), 21, 0, 0);
        });
    }

    @Test
    void anArraysIdStandsForItsTasks() throws IOException {
        grant("12[1].head", "alice", 0);
        grant("12[2].head", "alice", 1);
        grant("123.head", "alice", 2);
        pass(MINUTE);

        for (String typed : List.of("12", "12[]", "12[].head")) {
            assertThat(jobs(typed)).hasSize(2);
        }
        assertThat(jobs("12[2]")).hasSize(1);
    }

    @Test
    void halvesOfAMillisecondAtFullLoadAreReadBack() throws IOException {
        work(0, 100, 1, 1);
        var random = new Random(3);
        for (int job = 0; job < 1000; job++) {
            List<Lease> sharers = List.of(grant("a" + job, "alice", 0), grant("b" + job, "bob", 0));
            ledger.polled(gpu(0), activities.get(gpu(0)).get());
            now += 1 + random.nextInt(9000);
            sharers.forEach(ledger::ended);
        }
        pass(HOUR);

        assertThat(jobs("a1")).hasSize(1);
        assertThat(use("alice").usedSeconds()).isEqualTo(use("alice").leasedSeconds());
    }

    @Test
    void thoseWhoShareAGpuShareItsTime() throws IOException {
        work(0, 50, 1, 1);
        grant("1", "alice", 0);
        pass(10 * MINUTE);
        grant("2", "bob", 0);
        grant("3", "bob", 0);
        pass(30 * MINUTE);
        assertMinutes(use("alice"), 20, 20, 10);
        assertMinutes(use("bob"), 20, 20, 10);
    }

    @Test
    void nobodyInheritsTheLastHoldersActivityNorASilentGpusLastWords() throws IOException {
        work(0, 100, 9000, 300);
        Lease first = grant("1", "alice", 0);
        pass(1000);
        ledger.ended(first);
        activities.clear();
        grant("2", "bob", 0);
        pass(1000);
        assertThat(use("bob")).isEqualTo(new Use(1, 0, 0, Use.UNKNOWN, Use.UNKNOWN));
        work(0, 100, 1, 1);
        pass(3000);
        activities.clear();
        pass(HOUR);
        assertThat(use("bob").usedSeconds()).isBetween(3.0, 10.0);
    }

    @Test
    void theEnergyCounterIsPreferredAndMayStartAnew() throws IOException {
        activities.put(
                gpu(0),
                () -> new Activity(
                        OptionalInt.empty(),
                        OptionalLong.empty(),
                        OptionalLong.of(100_000),
                        OptionalLong.of((now - START) % (30 * MINUTE) * 200)));
        grant("1", "alice", 0);
        pass(HOUR);
        assertThat(use("alice").joules()).isCloseTo(200 * 3594 + 100 * 6, within(3.0));
    }

    @Test
    void manyShortLeasesMakeOneLine() throws IOException {
        for (int count = 0; count < 12_000; count++) {
            Lease lease = grant("1", "alice", 0);
            now += 10;
            ledger.ended(lease);
            now += 10;
        }
        save();
        assertMinutes(use("alice"), 2, 0, 0);
        assertThat(Files.readAllLines(dir.resolve("open.jsonl"))).hasSize(1);
    }

    @Test
    void settingTheClockChangesDatesButNoLengths() throws IOException {
        grant("1", "alice", 0);
        pass(20 * MINUTE);
        offset = -48 * HOUR;
        pass(20 * MINUTE);
        offset = 48 * HOUR;
        pass(20 * MINUTE);
        assertMinutes(use("alice"), 60, 0, 0);
        assertMinutes(use("alice", 0, START), 20, 0, 0);
    }

    @Test
    void whatCannotBeStoredIsKeptAndStoredOnceWhenItCan() throws IOException {
        Path obstacle = Files.createSymbolicLink(dir.resolve("2027-03-01.jsonl"), dir.resolve("absent/file"));
        grant("1", "alice", 0);
        pass(HOUR);
        assertThat(history().problem().orElseThrow()).contains("cannot store");
        assertMinutes(use("alice"), 60, 0, 0);
        Files.delete(obstacle);
        save();
        assertThat(history().problem()).isEmpty();
        restart(List.of());
        assertMinutes(use("alice"), 60, 0, 0);
    }

    @Test
    void theOldestFilesGoWhenAllAreTooLargeEvenWithinOneDay() throws IOException {
        for (int job = 0; job < 20_000; job++) {
            Lease lease = grant(job + ".head", "user" + job / 1000, 0);
            now += 300;
            ledger.ended(lease);
        }
        now += HOUR;
        save();
        assertThat(history().parts().stream()
                        .mapToLong(HistoryFiles.Segment::length)
                        .sum())
                .isBetween(3L << 18, 1L << 20);
        assertMinutes(use("user0"), 0, 0, 0);
        assertMinutes(use("user19"), 5, 0, 0);
    }

    @Test
    void theLastDayComesInHalfHours() throws IOException {
        var lastDay = new LastDay();
        List<String> uuids = List.of("GPU-0", "GPU-1", "GPU-2");
        work(0, 50, 1, 1);
        grant("1", "alice", 1);
        Lease lease = grant("2", "bob", 0);
        pass(38 * MINUTE);
        ledger.ended(lease);
        assertThat(lastDay.of("n1", uuids, history(), now).series().get(0).leased())
                .endsWith(0, 7667, 10_000);
        pass(50 * MINUTE);
        restart(List.of());
        Day day = lastDay.of("n1", uuids, history(), now);
        assertThat(Instant.ofEpochSecond(day.fromSeconds())).isEqualTo("2027-03-01T00:00:00Z");
        assertThat(day.series().get(0).leased()).endsWith(0, 7667, 5000, 0, 0);
        assertThat(day.series().get(0).used()).endsWith(0, 3834, 2500, 0, 0);
        assertThat(day.series().get(1).leased()).endsWith(0, 7667, 10_000, 10_000, 10_000);
        assertThat(day.series().get(1).used()).containsOnly(0);
        assertThat(day.series().get(1).unmeasured()).endsWith(0, 7667, 10_000, 10_000, 10_000);
        assertThat(day.series().get(0).unmeasured()).containsOnly(0);
        assertThat(day.series().get(2).leased()).hasSize(48).containsOnly(0);
    }
}
