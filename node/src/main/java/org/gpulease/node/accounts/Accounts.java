package org.gpulease.node.accounts;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.ptr.PointerByReference;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.gpulease.node.os.Libc;
import org.gpulease.node.proc.ProcSnapshot;

/** Users and groups. All the daemon's look-ups go through here. */
public final class Accounts {
    private static final Duration LIFETIME = Duration.ofSeconds(30);
    private static final NameCache<Integer, String> NAMES = new NameCache<>(Accounts::lookUpName, LIFETIME);
    private static final NameCache<String, Optional<String>> GIDS = new NameCache<>(Accounts::lookUpGid, LIFETIME);

    /** Room for a struct passwd, and for the texts that it points to. */
    private static final int ENTRY_BYTES = 256;

    private static final long TEXT_BYTES = 1 << 16;

    private Accounts() {}

    /** A user's name, or the number if it has none. */
    public static CompletableFuture<String> nameOf(int uid) {
        return NAMES.get(uid);
    }

    /** Like {@link #nameOf}, but empty if the user's first look-up is slow. */
    public static CompletableFuture<Optional<String>> nameIfQuick(int uid) {
        return NAMES.getIfQuick(uid);
    }

    /** Waits only if the user has never been looked up. */
    public static String lastNameOf(int uid) {
        return nameIfQuick(uid).join().orElseGet(() -> nameOf(uid).join());
    }

    /** Never blocks, since the kernel takes no lock of the process's. A process that hides its memory shows as root's. */
    public static Optional<Integer> uidOf(int pid) {
        try {
            return Optional.of((Integer) Files.getAttribute(Path.of("/proc/" + pid), "unix:uid"));
        } catch (IOException gone) {
            return Optional.empty();
        }
    }

    /** The name of a process's user. May block, as {@link #lastNameOf} does. */
    public static Optional<String> userOf(int pid) {
        return uidOf(pid).map(Accounts::lastNameOf);
    }

    /** Through the process's own symbols, so that a preloaded name service is heard, as it is by other programs. */
    private static String lookUpName(int uid) {
        try (var entry = new Memory(ENTRY_BYTES);
                var texts = new Memory(TEXT_BYTES)) {
            var found = new PointerByReference();
            NativeLibrary.getProcess()
                    .getFunction("getpwuid_r")
                    .invokeInt(new Object[] {uid, entry, texts, TEXT_BYTES, found});
            return found.getValue() == null
                    ? Integer.toString(uid)
                    : entry.getPointer(0).getString(0);
        }
    }

    /** Whether the process is in the group, which may be given by number. Its first look-up may block. */
    public static boolean isInGroup(int pid, String group) {
        Optional<String> gid =
                group.matches("\\d+") ? Optional.of(group) : GIDS.get(group).join();
        var processes = new ProcSnapshot();
        return gid.isPresent()
                && Stream.of("Gid", "Groups")
                        .flatMap(key -> Stream.of(processes.status(pid, key).split("\\s+", -1)))
                        .anyMatch(gid.get()::equals);
    }

    /** getgrnam's result lasts only until its next call. */
    private static synchronized Optional<String> lookUpGid(String group) {
        return Optional.ofNullable(Libc.getgrnam(group))
                .map(entry -> Integer.toUnsignedString(entry.getInt(2L * Native.POINTER_SIZE)));
    }
}
