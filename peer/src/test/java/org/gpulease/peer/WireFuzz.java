package org.gpulease.peer;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.util.Arrays;

/** A frame from another daemon. */
public final class WireFuzz {
    private WireFuzz() {}

    public static void fuzzerTestOneInput(byte[] input) {
        byte[] content;
        try {
            content = new Wire.FrameBuffer(Wire.MOST_CREDENTIAL_BYTES)
                    .readFrom(Channels.newChannel(new ByteArrayInputStream(input)))
                    .orElseThrow();
        } catch (IOException | RejectedException refusal) {
            return;
        }
        byte[] written = ByteBuffer.allocate(Integer.BYTES + content.length)
                .putInt(content.length)
                .put(content)
                .array();
        assertArrayEquals(Arrays.copyOf(input, written.length), written);
    }
}
