package org.gpulease.server.owners;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Holdings;
import org.gpulease.lease.Holdings.Holding;
import org.gpulease.lease.Holdings.Kind;
import org.gpulease.lease.Lease;
import org.gpulease.node.holders.Call;

/** A call that is under way, and what it may do with the leases that it or its relatives have. */
public final class PendingCall {
    private final String requestId;
    private final Call call;
    private final Map<String, Holding> holdings = new LinkedHashMap<>();
    private final Map<String, Boolean> carried = new LinkedHashMap<>();
    private final Set<Gpu> lastResorts = ConcurrentHashMap.newKeySet();

    public PendingCall(String requestId, Call call) {
        this.requestId = requestId;
        this.call = call;
    }

    String requestId() {
        return requestId;
    }

    Call call() {
        return call;
    }

    /** Returns whether that is news. */
    boolean set(Lease lease, Optional<Kind> kind) {
        Holdings before = holdings();
        holdings.compute(
                lease.id(), (id, old) -> kind.map(next -> new Holding(id, next)).orElse(null));
        carried.put(lease.id(), call.carries(lease));
        if (kind.filter(Set.of(Kind.IDLE, Kind.DOUBTFUL)::contains).isPresent()) {
            lastResorts.addAll(lease.gpus());
        } else {
            lease.gpus().forEach(lastResorts::remove);
        }
        return !holdings().equals(before);
    }

    /** The one whose value the caller has comes first, and then the oldest. */
    Holdings holdings() {
        return new Holdings(holdings.values().stream()
                .sorted(Comparator.comparing(holding -> !carried.getOrDefault(holding.leaseId(), false)))
                .toList());
    }

    /** Those of the granted GPUs that the caller had before, and may not have done with. For any thread. */
    public List<Gpu> reusedOf(Lease granted) {
        return granted.gpus().stream().filter(lastResorts::contains).toList();
    }
}
