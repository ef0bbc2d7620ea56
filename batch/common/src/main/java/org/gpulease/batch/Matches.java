package org.gpulease.batch;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** For picking one value out of what another program wrote. */
public final class Matches {
    private Matches() {}

    /** The first group of the first match. */
    public static Optional<String> first(Pattern pattern, String text) {
        Matcher match = pattern.matcher(text);
        return match.find() ? Optional.of(match.group(1)) : Optional.empty();
    }
}
