package org.gpulease.commands;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.gpulease.api.config.Arguments;
import org.gpulease.api.config.TimeSpan;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The values of options. */
public final class ValuesFuzz {
    private static final List<ITypeConverter<?>> CONVERTERS =
            List.of(Values::bytes, Values::capability, new Values.LeaseMode(), Arguments::count, TimeSpan::parse);

    private ValuesFuzz() {}

    public static void fuzzerTestOneInput(byte[] input) throws Exception {
        String text = new String(input, UTF_8);
        for (ITypeConverter<?> converter : CONVERTERS) {
            try {
                assertFalse(converter.convert(text).toString().contains("-"), "no value is negative");
            } catch (TypeConversionException refusal) {
                assertTrue(refusal.getMessage().contains(text));
            }
        }
    }
}
