package org.gpulease.server.socket;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.gpulease.api.Failure;

/** Gathers a {@link Frame} from bytes as they come, and refuses one that is past a limit before it has all come. */
final class FrameReader {
    static final int MOST_BYTES = 4 << 20;

    private static final int LONGEST_HEADER_FIELD = 18;

    private final ByteArrayOutputStream field = new ByteArrayOutputStream();
    private final List<String> fields = new ArrayList<>();
    private long expected = Long.MAX_VALUE;
    private int size;

    /** The bytes taken in so far. */
    int size() {
        return size;
    }

    /** Gives the frame once it is whole, and throws a {@link org.gpulease.api.Failure} if it cannot become one. */
    Optional<Frame> accept(byte[] bytes, int length) {
        size += length;
        if (size > MOST_BYTES) {
            throw Failure.usage("the request is larger than 4 MiB; shorten its arguments");
        }
        int start = 0;
        for (int end = 0; end < length; end++) {
            if (bytes[end] == 0) {
                field.write(bytes, start, end - start);
                start = end + 1;
                endField();
                if (fields.size() - 2 == expected) {
                    return Optional.of(Frame.of(fields.subList(2, fields.size())));
                }
            }
        }
        field.write(bytes, start, length - start);
        if (fields.size() < 2 && field.size() > LONGEST_HEADER_FIELD) {
            throw Frame.malformed();
        }
        return Optional.empty();
    }

    private void endField() {
        fields.add(field.toString(UTF_8));
        field.reset();
        if (!fields.get(0).equals(Frame.PROTOCOL)) {
            throw Frame.malformed();
        } else if (fields.size() == 2) {
            expected = Frame.number(fields.get(1));
            if (expected > Frame.FIXED_FIELDS + Frame.MOST_VARIABLES + Frame.MOST_ARGUMENTS) {
                throw Frame.tooManyArguments();
            }
        }
    }
}
