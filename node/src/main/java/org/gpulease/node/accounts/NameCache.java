package org.gpulease.node.accounts;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Answers of the name service, which can take as long as LDAP does. Each look-up has a thread of its own, so a slow one
 * delays only those who need its answer, and only if there is no earlier answer to go on with.
 */
final class NameCache<K, V> {
    private static final Duration PATIENCE = Duration.ofMillis(500);

    private static final Executor THREADS = Executors.newCachedThreadPool(task -> {
        var thread = new Thread(task, "names");
        thread.setDaemon(true);
        return thread;
    });

    /**
     * One look-up.
     *
     * @param soon its answer, or the one before if it is slow
     */
    private record LookUp<V>(
            CompletableFuture<V> answer, CompletableFuture<Optional<V>> soon, Optional<V> before, long begunNs) {
        Optional<V> latest() {
            return answer.isDone() && !answer.isCompletedExceptionally() ? Optional.of(answer.join()) : before;
        }
    }

    private final Map<K, LookUp<V>> entries = new ConcurrentHashMap<>();
    private final Function<K, V> lookUp;
    private final Duration lifetime;

    NameCache(Function<K, V> lookUp, Duration lifetime) {
        this.lookUp = lookUp;
        this.lifetime = lifetime;
    }

    CompletableFuture<V> get(K key) {
        LookUp<V> entry = entry(key);
        return entry.soon()
                .thenCompose(slow ->
                        entry.latest().map(CompletableFuture::completedFuture).orElse(entry.answer()));
    }

    /** Like {@link #get}, but empty rather than slow. An earlier answer is given at once. */
    CompletableFuture<Optional<V>> getIfQuick(K key) {
        LookUp<V> entry = entry(key);
        Optional<V> latest = entry.latest();
        return latest.isPresent() ? CompletableFuture.completedFuture(latest) : entry.soon();
    }

    private LookUp<V> entry(K key) {
        return entries.compute(key, (same, last) -> {
            if (last != null && (!last.answer().isDone() || System.nanoTime() - last.begunNs() < lifetime.toNanos())) {
                return last;
            }
            Optional<V> before = last == null ? Optional.empty() : last.latest();
            CompletableFuture<V> answer = CompletableFuture.supplyAsync(() -> lookUp.apply(key), THREADS);
            return new LookUp<>(
                    answer,
                    answer.thenApply(Optional::of)
                            .completeOnTimeout(before, PATIENCE.toMillis(), TimeUnit.MILLISECONDS),
                    before,
                    System.nanoTime());
        });
    }
}
