package org.gpulease.server.ssh;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SshdConfigTest {
    @TempDir
    Path dir;

    private boolean usesPam(String text) throws IOException {
        Files.createDirectory(dir.resolve("d"));
        Files.writeString(dir.resolve("d/10.conf"), "Port 22\nMatch User ann\nUsePAM no\n");
        Files.writeString(dir.resolve("d/50.conf"), "UsePAM yes\n");
        Files.writeString(dir.resolve("d/90.conf"), "UsePAM no\n");
        return SshdConfig.usesPam(Files.writeString(dir.resolve("sshd_config"), text));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UsePAM yes",
                "\r\n\t usepam = \"Yes\" # so\r\nUsePAM no\r\n",
                "Include absent/*.conf d/*.conf\nUsePAM no\n"
            })
    void theFirstValueCounts(String text) throws IOException {
        assertThat(usesPam(text)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "#UsePAM yes\n", "UsePAM no\nInclude d/*\n", "Include d/90.conf\nUsePAM yes\n"})
    void pamIsOffUnlessThatIsYes(String text) throws IOException {
        assertThat(usesPam(text)).isFalse();
    }
}
