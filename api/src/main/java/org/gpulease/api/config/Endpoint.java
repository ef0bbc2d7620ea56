package org.gpulease.api.config;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/**
 * An address to listen on. The host is looked up only when it is needed.
 *
 * @param host a name or an address, in brackets for IPv6
 */
public record Endpoint(String host, int port) {
    private static final Pattern FORM = Pattern.compile("([\\w.-]+|\\[[\\w:.%]+]):([^:]*)");

    @Override
    public String toString() {
        return host + ":" + port;
    }

    static Endpoint parse(String text) {
        Matcher parts = FORM.matcher(text.strip());
        if (!parts.matches()) {
            throw new TypeConversionException("'" + text + "' is not HOST:PORT; write localhost:15013 for this"
                    + " host alone, or 0.0.0.0:15013 for all who can reach it");
        }
        return new Endpoint(parts.group(1), new Settings.Port().convert(parts.group(2)));
    }
}
