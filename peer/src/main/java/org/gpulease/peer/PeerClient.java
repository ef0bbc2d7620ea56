package org.gpulease.peer;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Failure;
import org.gpulease.api.Json;

/** Sends messages to other hosts' daemons. */
public interface PeerClient {
    /** Gives the reply's text. Within the time allowed, it fails with a {@link Failure} that names host, cause and remedy. */
    CompletableFuture<String> send(String host, String text, Duration allowed);

    /** Like {@link #send}. The reply is parsed on the thread that read it. */
    default <R extends Record> CompletableFuture<R> ask(
            String host, Message message, Class<R> reply, Duration allowed) {
        return send(host, message.text(), allowed).thenApply(text -> {
            try {
                return Json.read(reply, text);
            } catch (IOException e) {
                throw new Failure("the answer from " + host
                        + " was not understood; ask the admin to install the same gpulease on all nodes");
            }
        });
    }
}
