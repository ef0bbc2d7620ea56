package org.gpulease.batch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.gpulease.fixtures.FakeProgram;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProgramsTest {
    @TempDir
    Path prefix;

    private Programs with(String file, String script, Duration deadline) throws IOException {
        Files.createDirectories(prefix.resolve("bin"));
        FakeProgram.write(prefix.resolve(file), script);
        return new Programs(Optional.of(prefix.resolve("bin")), deadline);
    }

    @Test
    void argumentsArriveAsTheyWere() throws IOException {
        Programs torque = with("sbin/momctl", "printf '<%s>' \"$@\"; echo no >&2; exit 3", Duration.ofMinutes(1));
        assertThat(torque.run("momctl", "a b", "c=\"d 'e'\"", "${HOME}$(x)", "1[2]"))
                .isEqualTo(new Programs.Result(3, "<a b><c=\"d 'e'\"><${HOME}$(x)><1[2]>", "no\n"));
    }

    @Test
    void aCommandThatHangsIsGivenUp() throws IOException {
        Programs.Result result =
                with("bin/qalter", "exec sleep 600", Duration.ofSeconds(1)).run("qalter");
        assertThat(result.succeeded()).isFalse();
        assertThat(result.complaint()).isEqualTo("qalter did not end within 1 s");
    }

    @Test
    void aMissingCommandIsNamed() {
        assertThat(new Programs(Optional.empty()).run("no-such-qalter").complaint())
                .startsWith("cannot run no-such-qalter");
    }

    @Test
    void ourVariablesCanBeKeptFromAProgram() {
        assertThat(new Programs(Optional.empty())
                        .withOnly("A", "b c")
                        .run("env")
                        .out()
                        .lines())
                .containsExactlyInAnyOrder("A=b c", "PATH=" + System.getenv("PATH"), "TZ=UTC0");
    }
}
