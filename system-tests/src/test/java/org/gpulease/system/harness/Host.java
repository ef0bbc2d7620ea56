package org.gpulease.system.harness;

import java.util.List;

/**
 * Where commands run.
 *
 * @param entry the command that enters the host's namespaces and then execs its arguments
 */
public record Host(String name, List<String> entry) {
    /** This machine as it is. */
    public static final Host LOCAL = new Host("n1", List.of());

    public Launch launch(Object... command) {
        return Launch.of(command).through(entry);
    }
}
