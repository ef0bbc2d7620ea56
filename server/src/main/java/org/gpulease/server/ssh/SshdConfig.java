package org.gpulease.server.ssh;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.gpulease.batch.Disk;

/** Reads sshd_config as sshd does: the first value counts, and an Include stands for its files, in order. */
final class SshdConfig {
    private static final int DEEPEST_INCLUDE = 16;

    private SshdConfig() {}

    static boolean usesPam(Path file) throws IOException {
        return usePam(file, file, 0).filter("yes"::equalsIgnoreCase).isPresent();
    }

    private static Optional<String> usePam(Path main, Path file, int depth) throws IOException {
        for (String line : Disk.read(file).lines().toList()) {
            List<String> words = List.of(line.split("#", 2)[0].strip().split("[\\s=\"']+", 0));
            String keyword = words.size() < 2 ? "" : words.get(0).toLowerCase(Locale.ROOT);
            if (keyword.equals("usepam")) {
                return Optional.of(words.get(1));
            } else if (keyword.equals("match")) {
                break;
            } else if (keyword.equals("include") && depth < DEEPEST_INCLUDE) {
                for (String pattern : words.subList(1, words.size())) {
                    for (Path included : matching(main.resolveSibling(pattern))) {
                        Optional<String> value = usePam(main, included, depth + 1);
                        if (value.isPresent()) {
                            return value;
                        }
                    }
                }
            }
        }
        return Optional.empty();
    }

    private static List<Path> matching(Path pattern) throws IOException {
        PathMatcher name = FileSystems.getDefault().getPathMatcher("glob:" + pattern.getFileName());
        return Disk.list(pattern.resolveSibling(".")).stream()
                .filter(file -> name.matches(file.getFileName()))
                .toList();
    }
}
