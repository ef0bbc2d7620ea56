package org.gpulease.gpufile.mpi;

import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a number of ranks. */
final class Count implements ITypeConverter<Integer> {
    static final int MOST = 1_000_000;

    @Override
    public Integer convert(String text) {
        int count = text.strip().matches("[0-9]{1,9}") ? Integer.parseInt(text.strip()) : 0;
        if (count < 1 || count > MOST) {
            throw new TypeConversionException("'" + text + "' is not a number from 1 to " + MOST);
        }
        return count;
    }
}
