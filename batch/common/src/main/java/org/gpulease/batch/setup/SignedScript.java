package org.gpulease.batch.setup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.gpulease.batch.Disk;

/** A bash script that set-up writes. It carries a checksum, which tells if someone has edited it. */
public final class SignedScript {
    private static final Pattern SIGNED =
            Pattern.compile("(?s)#!/bin/bash -p\n# Written by gpuleased setup \\(([0-9a-f]+)\\)\\.\n(.*)");

    private SignedScript() {}

    public static String signed(String body) {
        return "#!/bin/bash -p\n# Written by gpuleased setup (" + checksum(body) + ").\n" + body;
    }

    private static String checksum(String body) {
        var sum = new CRC32();
        sum.update(body.getBytes(ISO_8859_1));
        return Long.toHexString(sum.getValue());
    }

    public static boolean isOurs(Path file) throws IOException {
        return Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
                && Disk.read(file).contains("\n# Written by gpuleased setup (");
    }

    public static boolean isEdited(Path file) throws IOException {
        Matcher script = SIGNED.matcher(Disk.read(file));
        return isOurs(file) && !(script.matches() && script.group(1).equals(checksum(script.group(2))));
    }

    /** Adds the step that makes the file this script, unless it is already. */
    public static void plan(SetupPlan plan, String summary, Path file, String script) throws IOException {
        String before = isOurs(file) ? Disk.read(file) : "";
        if (!before.equals(script)
                || !PosixFilePermissions.toString(Files.getPosixFilePermissions(file))
                        .equals("rwxr-xr-x")) {
            plan.add(summary, file, before, script, () -> Disk.create(file, script, "rwxr-xr-x"));
        }
    }
}
