package org.gpulease.api;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.gpulease.lease.ProcessId;

/** Whoever is at the other end of the socket. The kernel, not the request, says who that is. */
public interface Caller {
    String user();

    /** Root, or the daemon's own user. */
    boolean isAdmin();

    /** Its own process, its parent, and so on. */
    List<ProcessId> lineage();

    /** One of the few environment variables that the relay sends. */
    Optional<String> variable(String name);

    /** Whether its stdin (0), stdout (1) or stderr (2) is a terminal that obeys escape sequences. */
    default boolean isTerminal(int descriptor) {
        return variable("GPULEASE_TERMINALS").orElse("").indexOf('0' + descriptor) >= 0;
    }

    /** How many arguments the relay kept back, after {@code --}. */
    int withheldArguments();

    /** How long ago the caller first asked, which may be before the daemon last started. */
    Duration waited();

    /** Writes to the caller's stdout, once the command has ended. */
    void print(String text);

    /** Writes one line to the caller's stderr now, after the program's name. */
    void tell(String line);
}
