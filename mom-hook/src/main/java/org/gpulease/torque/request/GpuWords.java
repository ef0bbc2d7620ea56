package org.gpulease.torque.request;

import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.batch.ModeWords;
import org.gpulease.lease.ComputeMode;

/** The words with which a Torque request speaks of GPUs. */
final class GpuWords {
    static final String REMEDY = "ask as in -l nodes=1:ppn=2:gpus=2";

    private static final int MOST_GPUS = 1024;
    private static final Pattern NUMBER = Pattern.compile("0*[0-9]{1,9}");
    private static final Pattern COUNT = Pattern.compile("(?is)n?gpus?\\s*=.*");
    private static final String PROHIBITED = "prohibited";

    private GpuWords() {}

    static OptionalInt number(String text) {
        return NUMBER.matcher(text.strip()).matches()
                ? OptionalInt.of(Integer.parseInt(text.strip()))
                : OptionalInt.empty();
    }

    /** Whether the word is like {@code gpus=2}. */
    static boolean isCount(String word) {
        return COUNT.matcher(word).matches();
    }

    /** The number of GPUs in {@code text}, which is a piece of {@code request}. */
    static int count(String text, String request) {
        int count = number(text).orElse(-1);
        if (count < 0 || count > MOST_GPUS) {
            throw refusal(request, "does not give a number of GPUs from 0 to " + MOST_GPUS);
        }
        return count;
    }

    /** Whether the word is a mode, or {@code reseterr}, which is accepted and does nothing. */
    static boolean isOption(String word) {
        return ModeWords.named(word).isPresent()
                || word.equalsIgnoreCase(PROHIBITED)
                || word.equalsIgnoreCase("reseterr");
    }

    static Optional<ComputeMode> modeAfter(String option, Optional<ComputeMode> before) {
        if (option.equalsIgnoreCase(PROHIBITED)) {
            throw refusal(option, "is a mode in which no program can use a GPU");
        }
        return ModeWords.named(option).or(() -> before);
    }

    static Failure refusal(String request, String fault) {
        String shown = request.length() > 80 ? request.substring(0, 80) + "..." : request;
        return new Failure("'" + Text.printable(shown) + "' " + fault + "; " + REMEDY);
    }
}
