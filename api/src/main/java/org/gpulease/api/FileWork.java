package org.gpulease.api;

import java.io.IOException;

/** A change to files. */
@FunctionalInterface
public interface FileWork {
    void run() throws IOException;

    /** Does the work, or fails with "cannot PURPOSE" and the cause. */
    static void attempt(String purpose, FileWork work) {
        try {
            work.run();
        } catch (IOException e) {
            throw new Failure("cannot " + purpose + " (" + Text.cause(e) + ")");
        }
    }
}
