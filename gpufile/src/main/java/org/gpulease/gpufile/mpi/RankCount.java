package org.gpulease.gpufile.mpi;

import java.util.Optional;
import org.gpulease.gpufile.Alphabet;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a number of ranks. */
final class RankCount {
    static final int MOST = 1_000_000;

    static final class Converter implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            return of(text).orElseThrow(() -> new TypeConversionException(complaint(text)));
        }
    }

    private RankCount() {}

    static Optional<Integer> of(String text) {
        String digits = text.strip();
        int count = Alphabet.DIGITS.spells(digits) && digits.length() <= 9 ? Integer.parseInt(digits) : 0;
        return count >= 1 && count <= MOST ? Optional.of(count) : Optional.empty();
    }

    static String complaint(String text) {
        return "'" + text + "' is not a number from 1 to " + MOST;
    }
}
