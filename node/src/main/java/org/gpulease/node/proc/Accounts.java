package org.gpulease.node.proc;

import com.sun.jna.Native;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** Users and groups. A look-up may block, as on LDAP. */
public final class Accounts {
    private Accounts() {}

    /** The name of a process's user, or its number if it has none. A process that hides its memory shows as root's. */
    public static Optional<String> userOf(int pid) {
        try {
            return Optional.of(Files.getOwner(Path.of("/proc/" + pid)).getName());
        } catch (IOException gone) {
            return Optional.empty();
        }
    }

    /** Whether the process is in the group, which may be given by number. */
    public static boolean isInGroup(int pid, String group) {
        Optional<String> gid = group.matches("\\d+") ? Optional.of(group) : gidOf(group);
        var processes = new ProcSnapshot();
        return gid.isPresent()
                && Stream.of("Gid", "Groups")
                        .flatMap(key -> Stream.of(processes.status(pid, key).split("\\s+", -1)))
                        .anyMatch(gid.get()::equals);
    }

    /** getgrnam's result lasts only until its next call. */
    private static synchronized Optional<String> gidOf(String group) {
        return Optional.ofNullable(Libc.getgrnam(group))
                .map(entry -> Integer.toUnsignedString(entry.getInt(2L * Native.POINTER_SIZE)));
    }
}
