package org.gpulease.batch;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Optional;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;

/** Where this program is installed. */
public final class Installation {
    private Installation() {}

    /** For a directory of programs that jobs run. */
    public static void requireOpenToUsers(Path programs) throws IOException {
        for (Path dir = programs; dir != null; dir = dir.getParent()) {
            if (!Files.getPosixFilePermissions(dir).contains(PosixFilePermission.OTHERS_EXECUTE)) {
                throw new Failure(
                        ExitCode.FAILED,
                        dir + " is closed to users, whose jobs need gpulease; open it, or install it elsewhere");
            }
        }
    }

    /** The directory that has bin, lib and libexec. */
    public static Path tree() {
        Path jar = Path.of(URI.create(Installation.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toString()));
        return jar.resolveSibling("..").normalize();
    }

    /** Open MPI's agent, unless it is missing or its path has a blank, which Open MPI cannot take. */
    public static Optional<Path> rankAgent() {
        Path agent = tree().resolve("libexec/gpulease-rank");
        return Optional.of(agent)
                .filter(path -> Files.isExecutable(path) && !path.toString().contains(" "));
    }
}
