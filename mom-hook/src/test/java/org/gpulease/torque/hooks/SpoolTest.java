package org.gpulease.torque.hooks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.gpulease.api.Failure;
import org.gpulease.api.Job;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Programs;
import org.gpulease.lease.job.Demand;
import org.gpulease.lease.job.JobRun.HostSlots;
import org.gpulease.torque.hooks.Spool.Presence;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SpoolTest {
    private static final String ID = "16[1].head";

    @TempDir
    Path home;

    private final Spool spool = new Spool(new Settings());

    @BeforeEach
    void writeNodeFile() throws IOException {
        Files.createDirectories(home.resolve("mom_priv/jobs"));
        Files.createDirectories(home.resolve("aux"));
        Files.writeString(nodeFile(), "n10\nn10\r\n\nn1\nn10\n");
    }

    private Path nodeFile() {
        return home.resolve("aux").resolve(ID);
    }

    private Path inJobs(String name) {
        return home.resolve("mom_priv/jobs").resolve(name);
    }

    private PrologueCall call(Optional<String> script) {
        return new PrologueCall(
                false, ID, "ann", "melt", "batch", Map.of(), script.map(this::inJobs), Optional.of(nodeFile()), "n10");
    }

    private PrologueCall call() {
        return call(Optional.empty());
    }

    @Test
    void theNodeFileGivesTheHostsAndTheSpool() {
        assertThat(spool.job(call()))
                .isEqualTo(new Job(
                        "Torque",
                        ID,
                        "melt",
                        "ann",
                        List.of(new HostSlots("n10", 3), new HostSlots("n1", 1)),
                        "n10",
                        Path.of(nodeFile() + "gpu"),
                        inJobs(ID + ".JB")));
    }

    @Test
    void theScriptsNameGivesTheJobFiles() {
        assertThat(spool.job(call(Optional.of("16-1.head.SC"))).jobFile()).isEqualTo(inJobs("16-1.head.JB"));
    }

    @Test
    void anArrayTaskIsFoundThoughNoScriptIsNamed() throws IOException {
        Files.createFile(inJobs("16-1.head.JB"));
        Job job = spool.job(call());
        assertThat(spool.presence(job, true)).isEqualTo(Presence.PRESENT);
        assertThat(spool.presence(job, false)).isEqualTo(Presence.PRESENT);
        Files.delete(inJobs("16-1.head.JB"));
        assertThat(spool.presence(job, true)).isEqualTo(Presence.ABSENT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "n1\n-oProxyCommand=x\n", "n1/../x\n"})
    void aDamagedNodeFileIsNamed(String text) throws IOException {
        Files.writeString(nodeFile(), text);
        assertThatThrownBy(() -> spool.job(call())).isInstanceOf(Failure.class).hasMessageContaining(nodeFile() + " ");
    }

    @Test
    void aNodeFileThatTheUserDictatedIsNotBelieved() throws IOException {
        Files.writeString(inJobs(ID + ".JB"), "<Variable_List>BEOWULF_JOB_MAP=n10:n1</Variable_List>");
        assertThatThrownBy(() -> spool.job(call())).hasMessageContaining("submit without that variable");
    }

    @Test
    void aJobIsPresentWhileItIsBeingSaved() throws IOException {
        Job job = spool.job(call());
        assertThat(spool.presence(job, true)).isEqualTo(Presence.ABSENT);
        Files.createFile(inJobs(ID + ".JC"));
        assertThat(spool.presence(job, true)).isEqualTo(Presence.PRESENT);
        Files.move(inJobs(ID + ".JC"), inJobs(ID + ".JB"));
        assertThat(spool.presence(job, true)).isEqualTo(Presence.PRESENT);
    }

    @Test
    void aSisterLooksInItsOwnSpoolAndUnderItsOwnPort(@TempDir Path sistersHome) throws IOException {
        Job job = spool.job(call(Optional.of(ID + "15003.SC")));
        var settings = new Settings();
        settings.torqueHome = Optional.of(sistersHome);
        var sister = new Spool(settings);
        assertThat(sister.presence(job, false)).isEqualTo(Presence.UNKNOWN);
        Path jobs = Files.createDirectories(sistersHome.resolve("mom_priv/jobs"));
        Files.createFile(jobs.resolve("16[11].head30003.JB"));
        assertThat(sister.presence(job, false)).isEqualTo(Presence.ABSENT);
        Files.createFile(jobs.resolve(ID + "30003.JB"));
        assertThat(sister.presence(job, false)).isEqualTo(Presence.PRESENT);
    }

    @Test
    void ourGpuFileFollowsTheNodeFileAndIsNotTakenForTorques() throws IOException {
        Job job = spool.job(call());
        spool.publish(job, new TreeMap<>(Map.of("n1", List.of(3), "n10", List.of(0, 1))));
        spool.deleteStaleGpuFile(job);
        assertThat(job.gpuFile()).hasContent("n10-gpu0\nn10-gpu1\nn1-gpu3\n");
        assertThat(Files.getPosixFilePermissions(job.gpuFile()))
                .isEqualTo(PosixFilePermissions.fromString("rw-r--r--"));
        assertThat(spool.hasTorquesChoice(call())).isFalse();
        spool.publish(job, Map.of());
        assertThat(home.resolve("aux").toFile().list()).containsExactly(ID);
    }

    @Test
    void theEndOfAnEarlierRunLeavesTorquesNewFile() throws IOException {
        Job job = spool.job(call());
        Files.writeString(job.gpuFile(), "n1-gpu1\n");
        spool.publish(job, Map.of());
        assertThat(spool.hasTorquesChoice(call())).isTrue();
    }

    @Test
    void aFileThatAnEarlierRunLeftIsNotAdopted() throws IOException {
        Job job = spool.job(call());
        Files.writeString(job.gpuFile(), "n1-gpu1\n");
        Files.setLastModifiedTime(job.gpuFile(), FileTime.from(Instant.now().minusSeconds(600)));
        assertThat(spool.hasTorquesChoice(call())).isFalse();
        spool.deleteStaleGpuFile(job);
        assertThat(job.gpuFile()).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource({"Version: 6.1.3, true", "Version: 6.1.2, true", "Version: 6.1.1.1, false", "version: 4.2.10, false"})
    void torquesNumbersAreReadAsItsReleaseDoes(String version, boolean byMinor) throws IOException {
        Files.writeString(nodeFile(), "n10-ib\nn1-ib\n");
        Job job = spool.job(call());
        Files.writeString(job.gpuFile(), "n1-gpu1\nn1-gpu0\nn10-gpu3\n");
        var choice = new ExecGpus((program, arguments) -> new Programs.Result(0, "", version));
        assertThat(choice.shares(call(), job))
                .isEqualTo(
                        Map.of("n1-ib", Demand.of(List.of(0, 1), byMinor), "n10-ib", Demand.of(List.of(3), byMinor)));
    }
}
