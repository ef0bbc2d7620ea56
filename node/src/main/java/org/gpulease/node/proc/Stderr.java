package org.gpulease.node.proc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.gpulease.lease.ProcessId;

/** Writes to another process's stderr. The user chooses what that is, and we are root, so it must be their own. */
public final class Stderr {
    private static final int PATH_ONLY = 010000000;
    private static final int WRITE_APPEND_NONBLOCKING_NOT_CONTROLLING = 01 | 02000 | 04000 | 0400;

    private Stderr() {}

    /** Does nothing if the line cannot be written at once, or safely. May block on a network file system. */
    public static void tell(ProcessId process, int uid, String line) {
        var processes = new ProcSnapshot();
        Optional<Descriptor> stderr = processes.find(process).flatMap(alive -> processes.descriptor(process.pid(), 2));
        // Pins the file without opening it, so that it cannot be swapped after the check.
        int pinned = stderr.isEmpty() ? -1 : Libc.open("/proc/" + process.pid() + "/fd/2", PATH_ONLY);
        if (pinned < 0) {
            return;
        }
        Path file = Path.of("/proc/self/fd/" + pinned);
        try {
            String target = Files.readSymbolicLink(file).toString();
            boolean ownPipe = stderr.get().isPipe()
                    && !stderr.get().isReadEnd()
                    && stderr.get().target().equals(target);
            boolean ownFile = Files.getAttribute(file, "unix:uid").equals(uid)
                    && (target.startsWith("/dev/pts/")
                            || (Files.isRegularFile(file) && !target.matches("/(proc|sys)/.*")));
            int opened = ownPipe || ownFile ? Libc.open(file.toString(), WRITE_APPEND_NONBLOCKING_NOT_CONTROLLING) : -1;
            if (opened >= 0) {
                byte[] bytes = (line + "\n").getBytes(UTF_8);
                Libc.write(opened, bytes, bytes.length);
                Libc.close(opened);
            }
        } catch (IOException gone) {
            // The log has the line too.
        } finally {
            Libc.close(pinned);
        }
    }
}
