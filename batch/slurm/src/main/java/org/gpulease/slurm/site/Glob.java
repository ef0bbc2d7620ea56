package org.gpulease.slurm.site;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The patterns of files that slurm.conf allows. */
public final class Glob {
    private Glob() {}

    /** In order. Only the last name may be a pattern, and a path without one stands for itself. */
    public static List<Path> matching(Path pattern) throws IOException {
        String name = String.valueOf(pattern.getFileName());
        if (!name.contains("*")) {
            return List.of(pattern);
        }
        List<Path> found = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(pattern.resolveSibling("."), name)) {
            files.forEach(file -> found.add(file.normalize()));
        }
        return found.stream().sorted().toList();
    }
}
