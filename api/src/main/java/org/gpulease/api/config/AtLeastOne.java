package org.gpulease.api.config;

import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a count. */
public final class AtLeastOne implements ITypeConverter<Integer> {
    private static final Pattern COUNT = Pattern.compile("0*[1-9][0-9]{0,8}");

    @Override
    public Integer convert(String text) {
        if (!COUNT.matcher(text.strip()).matches()) {
            throw new TypeConversionException("'" + text + "' is not a count; give a whole number, 1 or more");
        }
        return Integer.valueOf(text.strip());
    }
}
