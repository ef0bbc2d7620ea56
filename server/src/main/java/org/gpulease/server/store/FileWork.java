package org.gpulease.server.store;

import java.io.IOException;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;

/** Work on the run dir. */
@FunctionalInterface
public interface FileWork {
    void run() throws IOException;

    /** Does the work, or fails with "cannot PURPOSE" and the cause. */
    static void attempt(String purpose, FileWork work) {
        try {
            work.run();
        } catch (IOException e) {
            throw new Failure(ExitCode.FAILED, "cannot " + purpose + " (" + Text.cause(e) + ")");
        }
    }
}
