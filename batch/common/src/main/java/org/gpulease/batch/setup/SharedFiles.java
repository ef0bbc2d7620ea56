package org.gpulease.batch.setup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Tells the files that other hosts may go by, and that undoing on this one must therefore leave. */
public final class SharedFiles {
    private static final Pattern TYPE = Pattern.compile("nfs.*|lustre|gpfs|beegfs|ceph|cifs|smb3|panfs|wekafs|fuse.*");

    private SharedFiles() {}

    /** Whether it is on a network file system, after following links. */
    public static boolean isShared(Path file) {
        try {
            return TYPE.matcher(Files.getFileStore(file).type()).matches();
        } catch (IOException absentOrInAChroot) {
            return false;
        }
    }
}
