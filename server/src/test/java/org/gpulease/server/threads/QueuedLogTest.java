package org.gpulease.server.threads;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class QueuedLogTest {
    @Test
    @Timeout(60)
    void aStalledLogStopsNoWriterAndLaterSaysWhatItLost() throws IOException {
        Pipe pipe = Pipe.open();
        var log = new PrintStream(new QueuedLog(new PrintStream(Channels.newOutputStream(pipe.sink()))));
        String filler = "x".repeat(1000);
        for (int i = 0; i < 3000; i++) {
            log.println(i + filler);
        }

        var journal = new BufferedReader(Channels.newReader(pipe.source(), UTF_8));
        int whole = 0;
        String line = journal.readLine();
        for (; line.equals(whole + filler); line = journal.readLine()) {
            whole++;
        }
        assertThat(whole).isBetween(1000, 2999);
        assertThat(line).contains("the log was stalled");
        log.println("later");
        assertThat(journal.readLine()).isEqualTo("later");
    }
}
