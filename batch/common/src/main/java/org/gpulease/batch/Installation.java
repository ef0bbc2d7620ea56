package org.gpulease.batch;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import org.gpulease.api.Failure;

/** Where this program is installed. */
public final class Installation {
    private Installation() {}

    /** For a directory of programs that jobs run. */
    public static void requireOpenToUsers(Path programs) throws IOException {
        for (Path dir = programs; dir != null; dir = dir.getParent()) {
            if (!Files.getPosixFilePermissions(dir).contains(PosixFilePermission.OTHERS_EXECUTE)) {
                throw new Failure(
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

    /** The path, for the configuration of a program that has no quotes. */
    public static String plain(Path path, String program) {
        if (!path.toString().matches("/[0-9A-Za-z/._+@,=-]*")) {
            throw Failure.usage(
                    program + " cannot be given the path " + path + "; use an absolute one, without blanks or signs");
        }
        return path.toString();
    }
}
