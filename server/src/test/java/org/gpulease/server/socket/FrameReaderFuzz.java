package org.gpulease.server.socket;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.Optional;
import org.gpulease.api.Failure;

/** A caller's request, which must read the same however it is cut into pieces. */
public final class FrameReaderFuzz {
    private FrameReaderFuzz() {}

    public static void fuzzerTestOneInput(byte[] input) {
        assertEquals(read(input, input.length), read(input, 3));
    }

    private static Optional<Frame> read(byte[] input, int piece) {
        var reader = new FrameReader();
        Optional<Frame> frame = Optional.empty();
        try {
            for (int at = 0; at < input.length && frame.isEmpty(); at += piece) {
                int length = Math.min(piece, input.length - at);
                frame = reader.accept(Arrays.copyOfRange(input, at, at + length), length);
            }
            return frame;
        } catch (Failure refusal) {
            return Optional.empty();
        }
    }
}
