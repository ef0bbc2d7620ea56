package org.gpulease.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Follows a site's scripts by the full paths in them, to tell whether they run one of ours. */
public final class ScriptChain {
    private static final int MOST_SCRIPT_BYTES = 1 << 20;
    private static final int MOST_STEPS = 3;
    private static final Pattern COMMENT = Pattern.compile("(?md)^\\s*#.*");
    private static final Pattern ABSOLUTE_PATH = Pattern.compile("(?<=')/[^'\\n\\x00]+(?=')|/[\\w@+./-]+");

    private ScriptChain() {}

    /** Whether the file is our script, a copy of it, or a script that names a file of which that is true. */
    public static boolean reaches(Path file, Path ours) {
        return reaches(file, ours, MOST_STEPS);
    }

    private static boolean reaches(Path file, Path ours, int steps) {
        try {
            if (!Files.isRegularFile(file) || Files.size(file) > MOST_SCRIPT_BYTES) {
                return false;
            }
            if (Files.mismatch(file, ours) < 0) {
                return true;
            }
            String text = new String(Files.readAllBytes(file), UTF_8);
            return steps > 0
                    && Files.isExecutable(file)
                    && text.indexOf('\0') < 0
                    && ABSOLUTE_PATH
                            .matcher(COMMENT.matcher(text).replaceAll(""))
                            .results()
                            .map(MatchResult::group)
                            // Set-up's hooks name our directory, and add the hook's name when they run.
                            .map(path -> path.endsWith("/") ? path + ours.getFileName() : path)
                            .filter(path -> !path.startsWith("/proc/"))
                            .distinct()
                            .anyMatch(path -> reaches(Path.of(path), ours, steps - 1));
        } catch (IOException | InvalidPathException unreadable) {
            return false;
        }
    }
}
