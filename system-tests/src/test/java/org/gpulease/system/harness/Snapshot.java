package org.gpulease.system.harness;

import java.util.ArrayList;
import java.util.List;

/** All that is under some directories, for telling whether anything has changed. */
public final class Snapshot {
    private Snapshot() {}

    /** A line for each entry's kind, mode, owner and link target, and one for each file's bytes. */
    public static List<String> of(Host host, Object... places) {
        List<Object> command = new ArrayList<>(List.of(
                "sh",
                "-c",
                "{ find \"$@\" -printf '%p %y %m %U:%G %l\\n'; find \"$@\" -type f -exec cksum {} +; } | sort",
                "sh"));
        command.addAll(List.of(places));
        return host.launch(command.toArray()).run().lines();
    }
}
