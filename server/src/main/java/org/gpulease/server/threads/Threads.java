package org.gpulease.server.threads;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The daemon's threads. A fault of ours in a future fails that piece of work and is logged. One that escapes ends the
 * daemon: the store is sound, and memory may not be.
 */
public final class Threads {
    public static final String INTERNAL_FAULT = "internal fault; ask the admin to report it, with gpuleased's log";

    private static final Logger LOG = LoggerFactory.getLogger(Threads.class);

    /** For timers alone: what it runs must not block. */
    private static final ScheduledThreadPoolExecutor TIMER =
            new ScheduledThreadPoolExecutor(1, task -> thread("timer", task));

    /** What follows a delay runs here, since it may block. */
    private static final Executor DELAYED = elastic("delayed");

    static {
        TIMER.setRemoveOnCancelPolicy(true);
    }

    private Threads() {}

    public static Thread start(String name, Runnable task) {
        Thread thread = thread(name, task);
        thread.start();
        return thread;
    }

    /** Has as many threads as there are tasks. Idle ones end by themselves. */
    public static Executor elastic(String name) {
        return Executors.newCachedThreadPool(task -> thread(name, task));
    }

    /** Runs tasks one at a time, in order. */
    public static Executor serial(String name) {
        return pool(name, 1);
    }

    public static Executor pool(String name, int size) {
        var count = new AtomicInteger();
        var pool = new ThreadPoolExecutor(
                size,
                size,
                1,
                TimeUnit.MINUTES,
                new LinkedBlockingQueue<>(),
                task -> thread(size == 1 ? name : name + "-" + count.incrementAndGet(), task));
        // So that the lanes of a detached driver, and threads that are seldom needed, go away.
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** A future that completes after the delay, unless it is cancelled. */
    public static CompletableFuture<Void> delay(Duration delay) {
        var elapsed = new CompletableFuture<Void>();
        Future<?> timer = TIMER.schedule(
                () -> guarded(() -> DELAYED.execute(() -> elapsed.complete(null))),
                delay.toMillis(),
                TimeUnit.MILLISECONDS);
        whenDone(elapsed, () -> timer.cancel(false));
        return elapsed;
    }

    /** Runs the action if the work is not done in time. */
    public static void unlessDoneIn(Duration time, CompletableFuture<?> work, Runnable action) {
        Future<?> timer = TIMER.schedule(() -> guarded(action), time.toMillis(), TimeUnit.MILLISECONDS);
        whenDone(work, () -> timer.cancel(false));
    }

    /** Completes when the work ends, however it ends, or when the time is up. */
    public static CompletableFuture<Void> atMost(Duration time, CompletableFuture<?> work) {
        CompletableFuture<Void> over = delay(time);
        whenDone(work, () -> over.complete(null));
        return over;
    }

    /** Tasks whose periods divide each other fall due together, so that an idle daemon wakes seldom. */
    public static void every(Duration period, Runnable task) {
        long nanos = period.toNanos();
        after(nanos - Math.floorMod(System.nanoTime(), nanos), () -> {
            task.run();
            every(period, task);
        });
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task is guarded.
    private static void after(long nanosFromNow, Runnable task) {
        TIMER.schedule(() -> guarded(task), nanosFromNow, TimeUnit.NANOSECONDS);
    }

    /** Runs the action when the work ends, however it ends. */
    @SuppressWarnings("FutureReturnValueIgnored") // The action is guarded.
    public static void whenDone(CompletableFuture<?> work, Runnable action) {
        work.whenComplete((result, failure) -> guarded(action));
    }

    /** For work that nobody waits for: logs its failure. */
    public static void inBackground(CompletableFuture<?> work) {
        whenDone(
                work.exceptionally(thrown -> {
                    Failure.within(thrown)
                            .ifPresentOrElse(
                                    failure -> LOG.warn("{}", Text.printable(failure.getMessage())),
                                    () -> LOG.error("internal fault", thrown));
                    return null;
                }),
                () -> {});
    }

    /** Why a future failed, in words for a user. A fault of ours goes to the log instead. */
    public static String explain(Throwable thrown) {
        return Failure.within(thrown).map(Failure::getMessage).orElseGet(() -> {
            LOG.error("internal fault", thrown);
            return INTERNAL_FAULT;
        });
    }

    public static CompletableFuture<Void> all(Stream<? extends CompletableFuture<?>> work) {
        return CompletableFuture.allOf(work.toArray(CompletableFuture<?>[]::new));
    }

    /** Begins the work on the executor. */
    public static <T> CompletableFuture<T> on(Executor executor, Supplier<CompletableFuture<T>> work) {
        return done().thenComposeAsync(ready -> work.get(), executor);
    }

    public static CompletableFuture<Void> done() {
        return CompletableFuture.allOf();
    }

    private static Thread thread(String name, Runnable task) {
        var thread = new Thread(() -> guarded(task), name);
        thread.setDaemon(true);
        return thread;
    }

    private static void guarded(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            LOG.error("internal fault; stopping, with all leases kept for the next start", e);
            halt();
        }
    }

    /** Ends the daemon without touching its files or GPUs. */
    public static void halt() {
        try {
            QueuedLog.drain();
        } finally {
            Runtime.getRuntime().halt(1);
        }
    }
}
