package org.gpulease.system.packaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.gpulease.system.harness.Tree;

/** What {@code mvn package} made. A test that asks for any of it is skipped after a build with -DskipPackages. */
public final class Built {
    private static final Path TARGET = Tree.SOURCE.resolve("packaging/target");

    private Built() {}

    /** The tree with its runtime. */
    static Path tree() {
        assumeTrue(System.getProperty("skipPackages") == null, "the packages were not built");
        return TARGET.resolve("gpulease");
    }

    public static Path file(String extension) {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(tree().getParent(), "gpulease*." + extension)) {
            List<Path> found = new ArrayList<>();
            files.forEach(found::add);
            assertThat(found).hasSize(1);
            return found.get(0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
