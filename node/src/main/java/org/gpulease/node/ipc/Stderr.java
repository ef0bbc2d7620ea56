package org.gpulease.node.ipc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Optional;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.os.Libc;
import org.gpulease.node.proc.Descriptor;
import org.gpulease.node.proc.ProcSnapshot;

/** Writes to another process's stderr. The user chooses what that is, and we are root, so it must be their own. */
public final class Stderr {
    private static final int APPEND = 02000;

    private Stderr() {}

    /** Does nothing if the line cannot be written at once, or safely. May block on a network file system. */
    public static void tell(ProcessId process, int uid, String line) {
        var processes = new ProcSnapshot();
        Optional<Descriptor> stderr = processes.find(process).flatMap(alive -> processes.descriptor(process.pid(), 2));
        if (stderr.isEmpty()) {
            return;
        }
        try (var file = new PinnedFile(process.pid(), 2)) {
            String target = file.target();
            boolean ownPipe = stderr.get().isPipe()
                    && !stderr.get().isReadEnd()
                    && stderr.get().target().equals(target);
            boolean ownFile = file.belongsTo(uid)
                    && (target.startsWith("/dev/pts/")
                            || (Files.isRegularFile(file.path()) && !target.matches("/(proc|sys)/.*")));
            if (ownPipe || ownFile) {
                int opened = file.open(PinnedFile.WRITE | APPEND);
                byte[] bytes = (line + "\n").getBytes(UTF_8);
                Libc.write(opened, bytes, bytes.length);
                Libc.close(opened);
            }
        } catch (IOException gone) {
            // The log has the line too.
        }
    }
}
