package org.gpulease.server.threads;

import java.io.OutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** Stands in for stderr and writes to it on a thread of its own, so that no thread waits for a stalled journal. */
public final class QueuedLog extends OutputStream {
    private static final int MOST_QUEUED_BYTES = 1 << 20;
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final Executor THREAD = Threads.serial("log");

    private final PrintStream stderr;
    private int queuedBytes;
    private long droppedBytes;

    QueuedLog(PrintStream stderr) {
        this.stderr = stderr;
    }

    public static void install() {
        System.setErr(new PrintStream(new QueuedLog(System.err)));
    }

    /** Waits a little for what is queued to be written, before the process ends. */
    public static void drain() {
        CompletableFuture.runAsync(() -> {}, THREAD)
                .completeOnTimeout(null, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    @Override
    public void write(int oneByte) {
        write(new byte[] {(byte) oneByte}, 0, 1);
    }

    @Override
    public synchronized void write(byte[] bytes, int offset, int length) {
        if (droppedBytes > 0 || queuedBytes > MOST_QUEUED_BYTES) {
            droppedBytes += length;
            return;
        }
        byte[] copy = Arrays.copyOfRange(bytes, offset, offset + length);
        queuedBytes += length;
        THREAD.execute(() -> {
            stderr.write(copy, 0, length);
            long dropped = written(length);
            if (dropped > 0) {
                stderr.println("[WARN] the log was stalled, and " + dropped + " bytes of it are lost");
            }
        });
    }

    /** Once the queue is empty, gives how much did not fit. */
    private synchronized long written(int length) {
        queuedBytes -= length;
        long dropped = queuedBytes == 0 ? droppedBytes : 0;
        droppedBytes -= dropped;
        return dropped;
    }
}
