package org.gpulease.server.ssh;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** In each text, ^ marks where the hook belongs. */
class PamFileTest {
    private static final String HOOK = "session optional pam_exec.so quiet /opt/libexec/ssh/adopt # ours\n";

    @TempDir
    Path dir;

    @BeforeEach
    void writeIncludedFiles() throws IOException {
        Files.writeString(dir.resolve("common"), """
                auth required pam_env.so
                session [default=1] pam_permit.so
                session requisite pam_deny.so
                session required pam_unix.so
                -session optional pam_systemd.so
                """);
        Files.writeString(dir.resolve("postlogin"), """
                session [success=1 default=ignore] pam_succeed_if.so quiet
                session [default=1] pam_lastlog.so nowtmp
                session optional pam_lastlog.so silent
                """);
        Files.writeString(dir.resolve("users"), "auth required pam_env.so user_readenv=1\n");
        Files.writeString(dir.resolve("loop"), "@include loop\n");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                """
                @include common
                session optional pam_mail.so
                ^session required pam_env.so # [1]
                session required pam_env.so user_readenv=1
                session required pam_selinux.so open
                """,
                """
                auth substack common
                session required pam_env.so
                session include common
                session include postlogin
                ^""",
                "\r\nSESSION\tSubstack  common \r\n^# session required pam_env.so\n  session required \\\n pam_env.so\r\n",
                """
                @include common
                ^session [success=1 default=ignore] pam_succeed_if.so
                session required pam_env.so user_readenv=1
                """,
                "session required pam_limits.so\n^session sufficient pam_sss.so\nsession required pam_unix.so\n",
                "@include loop\n@include absent\nsession required pam_unix.so\n^"
            })
    void theHookGoesAfterSystemdAndBeforeTheUsersEnvironmentAndIntoNoJump(String marked) throws IOException {
        assertThat(new PamFile(dir, marked.replace("^", "")).offsetForHook()).hasValue(marked.indexOf('^'));
        var hooked = new PamFile(dir, marked.replace("^", HOOK));
        assertThat(hooked.hook()).contains(Path.of("/opt/libexec/ssh/adopt"));
        assertThat(hooked.hookTakesEffect()).isTrue();
        assertThat(hooked.exposesHook()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "auth required pam_unix.so\n",
                "session required pam_env.so user_readenv=1\n@include common\n",
                "auth substack users\n@include common\n",
                "session sufficient pam_sss.so\n@include common\n"
            })
    void someFilesHaveNoPlaceForIt(String text) throws IOException {
        assertThat(new PamFile(dir, text).offsetForHook()).isEmpty();
    }

    @Test
    void aHookInTheWrongPlaceIsNoticed() throws IOException {
        assertThat(new PamFile(dir, HOOK + "@include common\n").hookTakesEffect())
                .isFalse();
        assertThat(new PamFile(dir, "session required pam_env.so user_readenv=1\n" + HOOK).exposesHook())
                .isTrue();
        assertThat(new PamFile(dir, "#" + HOOK).hook()).isEmpty();
    }
}
