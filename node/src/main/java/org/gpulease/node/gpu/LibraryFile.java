package org.gpulease.node.gpu;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Optional;

/** The file from which a library was loaded, to tell when an upgrade has put another in its place. */
final class LibraryFile {
    private final Path path;
    private final Optional<Object> loaded;

    /** @param symbol any of the library's */
    LibraryFile(Pointer symbol) {
        // A Dl_info, which starts with the path at which the loader found the library.
        long[] info = new long[4];
        NativeLibrary.getProcess().getFunction("dladdr").invokeInt(new Object[] {symbol, info});
        path = Path.of(new Pointer(info[0]).getString(0));
        loaded = identity();
    }

    boolean isReplaced() {
        return !identity().equals(loaded);
    }

    /** NVIDIA's link leads to a file that is named for its version, and installing that version again does no harm. */
    private Optional<Object> identity() {
        try {
            return Optional.of(
                    Files.isSymbolicLink(path)
                            ? path.toRealPath()
                            : Files.readAttributes(path, BasicFileAttributes.class)
                                    .fileKey());
        } catch (IOException removed) {
            return Optional.empty();
        }
    }
}
