package org.gpulease.server.store;

import static java.nio.file.StandardWatchEventKinds.ENTRY_DELETE;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Duration;
import org.gpulease.api.Failure;
import org.gpulease.api.FileWork;
import org.gpulease.api.Text;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes the run dir again from memory when it is wiped. It sleeps until something in that directory is deleted. */
public final class WipeWatch {
    private static final Logger LOG = LoggerFactory.getLogger(WipeWatch.class);

    /** Lets an {@code rm -r} finish. */
    private static final Duration PAUSE = Duration.ofMillis(300);

    private final RunDir runDir;
    private final FileWork reopenSocket;
    private boolean failing;

    public WipeWatch(RunDir runDir, FileWork reopenSocket) {
        this.runDir = runDir;
        this.reopenSocket = reopenSocket;
    }

    /** Takes the calling thread for good, unless it throws as {@link #mend} does. */
    public void watch() {
        try (WatchService deletions = runDir.path().getFileSystem().newWatchService()) {
            while (true) {
                if (mend()) {
                    awaitDeletion(deletions);
                }
                Thread.sleep(PAUSE.toMillis());
            }
        } catch (IOException | InterruptedException e) {
            LOG.warn("cannot watch {} ({}); if it is wiped, restart the daemon", runDir.path(), Text.cause(e));
        }
    }

    private void awaitDeletion(WatchService deletions) throws IOException, InterruptedException {
        try {
            WatchKey key = runDir.path().register(deletions, ENTRY_DELETE);
            if (runDir.isWhole()) {
                deletions.take();
            }
            key.pollEvents();
            key.reset();
        } catch (NoSuchFileException wipedAgain) {
            // It is mended after the pause.
        }
    }

    /** Gives whether the directory is whole. Throws a {@link Failure} if another daemon has taken it. */
    public synchronized boolean mend() {
        try {
            if (!runDir.isWhole()) {
                runDir.restore();
                reopenSocket.run();
                LOG.warn("{} was wiped, and has been written again", runDir.path());
            }
            failing = false;
        } catch (IOException e) {
            if (!failing) {
                LOG.error("{} was wiped, and cannot be written again yet ({})", runDir.path(), Text.cause(e));
            }
            failing = true;
        }
        return !failing;
    }
}
