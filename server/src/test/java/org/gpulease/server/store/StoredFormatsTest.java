package org.gpulease.server.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import org.gpulease.api.Json;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Custody;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.Tenure;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.lease.job.JobRun;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a release has stored must open in every later one. Add samples here, and never change one. */
class StoredFormatsTest {
    static final String SHELL_NAME = "1,3+shell+40@900+1000+42@905-77+job-16[1].head";
    static final String SHELL_V1 = """
            {"version":1,"id":"42@905-77","user":"alice","gpus":[{"index":1,"uuid":"GPU-b"},{"index":3,"uuid":"GPU-d"}],
            "pool":"job-16[1].head","mode":"","since":"2027-01-02T10:00:01Z","shared":false,"timeLimit":"PT2H","job":"",
            "holder":{"process":"40@900","uid":1000,"name":"bash","run":false,"call":"42@905","ancestors":["30@800","1@2"],
            "image":"7:8","outputs":["pipe:[5]"],"preset":"1,2,3","heir":"30@800","signs":["EXPORTED"]}}
            """;
    static final String JOB_NAME = "1+job+16[1].head";
    static final String JOB_V1 = """
            {"version":1,"id":"job-16[1].head","user":"alice","gpus":[{"index":1,"uuid":"GPU-b"}],"pool":"",
            "mode":"exclusive_process","since":"2027-01-02T10:00:00Z","shared":false,"timeLimit":"","job":"16[1].head"}
            """;

    @TempDir
    Path dir;

    List<Lease> load(RunDir runDir) throws IOException {
        return new LeaseStore(runDir).load(count -> Optional.of(ComputeMode.DEFAULT));
    }

    @Test
    void versionOneLeasesOpenWholeAndSurviveBeingStoredAgain() throws IOException {
        RunDir runDir = RunDir.open(dir);
        Files.writeString(runDir.leases().resolve(SHELL_NAME), SHELL_V1);
        Files.writeString(runDir.leases().resolve(JOB_NAME), JOB_V1);

        List<Lease> leases = load(runDir);

        var custody = new Custody(
                        new ProcessId(42, 905),
                        new Custody.Family(List.of(new ProcessId(30, 800), new ProcessId(1, 2)), -1, -1, "7:8"),
                        "1,2,3",
                        List.of(
                                new Custody.Reader(new ProcessId(40, 900), 0, 0, true),
                                new Custody.Reader(new ProcessId(30, 800), 0, 0, true)))
                .with(Custody.Sign.EXPORTED);
        assertThat(leases)
                .extracting(Lease::owner)
                .containsExactly(
                        new Owner.Job("16[1].head"),
                        new Owner.Program(new ProcessId(40, 900), 1000, "bash", false, custody));
        assertThat(leases).extracting(lease -> Gpu.uuids(lease.gpus())).containsExactly("GPU-b", "GPU-b,GPU-d");
        assertThat(leases)
                .extracting(Lease::mode)
                .containsExactly(Optional.of(ComputeMode.EXCLUSIVE_PROCESS), Optional.empty());
        assertThat(leases.get(1).pool()).contains(leases.get(0).id());
        for (Lease lease : leases) {
            new LeaseStore(runDir).save(lease);
        }
        assertThat(load(runDir)).isEqualTo(leases);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "null", "[]", "{}", "{\"version\":2}", "{\"version\":1,\"gpus\":[7]}", "\0\0\0"})
    void aLeaseThatCannotBeReadIsKnownByItsName(String text) throws IOException {
        RunDir runDir = RunDir.open(dir);
        Files.writeString(runDir.leases().resolve(SHELL_NAME), text);
        Lease lease = load(runDir).get(0);
        assertThat(Gpu.indices(lease.gpus())).isEqualTo("1,3");
        assertThat(LeaseFileName.of(lease)).isEqualTo(SHELL_NAME);
    }

    @Test
    void aLeaseOfAWholeNodesMigInstancesIsStoredAndKnownByItsName() throws IOException {
        RunDir runDir = RunDir.open(dir);
        List<Gpu> gpus = IntStream.range(1000, 1060)
                .filter(index -> index != 1001)
                .mapToObj(Gpu::unopened)
                .toList();
        var job = new Owner.Job("7.head");
        new LeaseStore(runDir)
                .save(new Lease(
                        job.leaseId(),
                        "ann",
                        job,
                        gpus,
                        Optional.empty(),
                        Optional.empty(),
                        Instant.now(),
                        Tenure.PLAIN));
        Files.writeString(runDir.leases().resolve("1000,1002-1059+job+7.head"), "damaged");

        assertThat(load(runDir)).extracting(Lease::gpus).containsExactly(gpus);
    }

    @Test
    void aVersionOneModeOpens() throws IOException {
        RunDir runDir = RunDir.open(dir);
        Files.writeString(runDir.modes().resolve("unknown-0"), "{\"version\":1,\"mode\":\"exclusive_process\"}\n");
        assertThat(new ModeStore(runDir).load(Gpu.unopened(0))).contains(ComputeMode.EXCLUSIVE_PROCESS);
    }

    @Test
    void versionOneMarksOpenAndDamagedOnesKeepTheGpuOut() throws IOException {
        Path gpus = Files.createDirectories(dir.resolve("gpus"));
        Files.writeString(
                gpus.resolve("unknown-0"),
                "{\"version\":1,\"drain\":\"fans\",\"quarantine\":\"Xid 79\",\"excused\":\"ECC\"}");
        Files.writeString(
                gpus.resolve("unknown-2"),
                "{\"version\":1,\"drain\":\"\",\"quarantine\":\"\",\"excused\":\"\",\"idleBytes\":943718400}");
        Files.writeString(gpus.resolve("unknown-1"), "{\"vers");
        assertThat(new Marks(dir).of(Gpu.unopened(0))).isEqualTo(new Marks.Mark(1, "fans", "Xid 79", "ECC", null));
        assertThat(new Marks(dir).of(Gpu.unopened(2))).isEqualTo(new Marks.Mark(1, "", "", "", 943_718_400L));
        assertThat(new Marks(dir).of(Gpu.unopened(1)).quarantine()).contains("cannot be read");
    }

    @Test
    void aVersionOneJobOpens() throws IOException {
        String text = """
                {"version":1,"run":{"id":"7.head","user":"alice","hosts":[{"name":"n1","slots":2},{"name":"n2","slots":1}],
                "motherSuperior":"n1","gpuFile":"/t/aux/7.headgpu","jobFile":"/t/mom_priv/jobs/7.head.JB","session":"39@5"},
                "host":"n2","stage":"CONFIRMED","stamp":12,"sharers":["n1","n2"],"requested":true,"seen":true,"sinceMillis":3}
                """;
        var run = new JobRun(
                "Torque",
                "7.head",
                "",
                "alice",
                List.of(new JobRun.HostSlots("n1", 2), new JobRun.HostSlots("n2", 1)),
                "n1",
                "/t/aux/7.headgpu",
                "/t/mom_priv/jobs/7.head.JB",
                "39@5");
        JobRecord record = Json.read(JobRecord.class, text);
        assertThat(record)
                .isEqualTo(new JobRecord(
                        1, run, "n2", JobRecord.Stage.CONFIRMED, 12, List.of("n1", "n2"), true, true, 3, false));
    }

    @Test
    void aJobsSystemAndNameOpen() throws IOException {
        String text = """
                {"system":"Slurm","id":"7","name":"melt","user":"alice","hosts":[{"name":"n1","slots":1}],
                "motherSuperior":"n1","gpuFile":"/r/jobs/7.gpus","jobFile":"","session":"39@5"}
                """;
        RunDir runDir = RunDir.open(dir);
        Files.writeString(runDir.leases().resolve("1+job+7"), """
                {"version":1,"id":"job-7","user":"alice","gpus":[{"index":1,"uuid":"GPU-b"}],"pool":"","mode":"",
                "since":"2027-01-02T10:00:00Z","shared":false,"timeLimit":"","job":"7","jobName":"melt"}
                """);

        JobRun run = Json.read(JobRun.class, text);

        assertThat(run)
                .isEqualTo(new JobRun(
                        "Slurm",
                        "7",
                        "melt",
                        "alice",
                        List.of(new JobRun.HostSlots("n1", 1)),
                        "n1",
                        "/r/jobs/7.gpus",
                        "",
                        "39@5"));
        assertThat(load(runDir)).extracting(Lease::owner).containsExactly(new Owner.Job("7", "melt"));
    }

    @Test
    void whatAnEarlierBootLeftIsForgotten() throws IOException {
        Files.createDirectories(dir.resolve("leases"));
        Files.writeString(dir.resolve("leases").resolve(JOB_NAME), JOB_V1);
        Files.writeString(dir.resolve("boot-id"), new UUID(0, 0) + "\n");
        assertThat(load(RunDir.open(dir))).isEmpty();
    }
}
