package org.gpulease.lease;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;

/** The requests that wait, in order of arrival, pool by pool. */
final class WaitQueue {
    static final int MOST_PER_USER = 4096;
    static final int MOST_PER_NODE = 16_384;

    private final Map<String, Request> byId = new HashMap<>();
    private final Map<Optional<String>, PoolQueue> byPool = new LinkedHashMap<>();
    private final Map<String, Integer> countByUser = new HashMap<>();

    /** Only for waiters that hold something, which few do. */
    private final Map<String, Holdings> holdings = new LinkedHashMap<>();

    boolean hasRoomFor(Request request) {
        return request.user().equals("root")
                || request.manner() != Request.Manner.WAIT
                || (byId.size() < MOST_PER_NODE && countByUser.getOrDefault(request.user(), 0) < MOST_PER_USER);
    }

    void add(Request request, Holdings held) {
        remove(request.id());
        byId.put(request.id(), request);
        byPool.computeIfAbsent(request.pool(), pool -> new PoolQueue()).add(request);
        countByUser.merge(request.user(), 1, Integer::sum);
        setHoldings(request.id(), held);
    }

    void remove(String id) {
        Request request = byId.remove(id);
        if (request != null) {
            holdings.remove(id);
            countByUser.computeIfPresent(request.user(), (user, count) -> count == 1 ? null : count - 1);
            PoolQueue line = line(request.pool());
            line.remove(request);
            if (line.all().isEmpty()) {
                byPool.remove(request.pool());
            }
        }
    }

    Optional<Request> find(String id) {
        return Optional.ofNullable(byId.get(id));
    }

    void setHoldings(String id, Holdings held) {
        if (held.equals(Holdings.NONE) || !byId.containsKey(id)) {
            holdings.remove(id);
        } else {
            holdings.put(id, held);
        }
    }

    Holdings holdingsOf(Request request) {
        return holdings.getOrDefault(request.id(), Holdings.NONE);
    }

    /** The waiters that hold something and are not stopped, oldest first. */
    List<Request> holders() {
        return holdings.isEmpty()
                ? List.of()
                : holdings.keySet().stream()
                        .flatMap(id -> find(id).stream())
                        .filter(waiter -> !waiter.isStopped())
                        .sorted(PoolQueue.ORDER)
                        .toList();
    }

    List<Optional<String>> pools() {
        return List.copyOf(byPool.keySet());
    }

    PoolQueue line(Optional<String> pool) {
        PoolQueue line = byPool.get(pool);
        return line == null ? new PoolQueue() : line;
    }

    /** A live view of those in the request's pool that came before it. */
    NavigableSet<Request> ahead(Request request) {
        return line(request.pool()).all().headSet(request, false);
    }

    List<Request> all() {
        return byId.values().stream().sorted(PoolQueue.ORDER).toList();
    }
}
