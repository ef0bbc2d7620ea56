package org.gpulease.monitoring.reports;

import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.api.config.HostList;
import org.gpulease.server.threads.Threads;

/** The cluster's hosts, from sources that only the admin controls, and that users cannot make it ask often. */
final class ClusterHosts {
    private static final Duration GOOD_FOR = Duration.ofSeconds(30);
    private static final Duration RETRY = Duration.ofSeconds(2);

    /** @param fault why some or all may be missing */
    record Listing(List<String> hosts, Optional<String> fault) {}

    private final Optional<HostList> configured;
    private final List<BatchSystem> systems;
    private final Executor thread = Threads.serial("roster");
    private final Map<String, List<String>> bySystem = new LinkedHashMap<>();
    private Listing latest = new Listing(List.of(), Optional.empty());
    private long goodUntilNs = System.nanoTime();

    ClusterHosts(Optional<HostList> configured, List<BatchSystem> systems) {
        this.configured = configured;
        this.systems = systems;
    }

    CompletableFuture<Listing> hosts() {
        return CompletableFuture.supplyAsync(this::current, thread);
    }

    private Listing current() {
        if (System.nanoTime() - goodUntilNs >= 0) {
            latest = configured
                    .map(list -> new Listing(distinct(list.names().stream()), Optional.empty()))
                    .orElseGet(this::askSystems);
            goodUntilNs = System.nanoTime() + (latest.fault().isEmpty() ? GOOD_FOR : RETRY).toNanos();
        }
        return latest;
    }

    /** While a batch system is away its last list serves, since that is when people most want to look. */
    private Listing askSystems() {
        Optional<String> fault = Optional.empty();
        for (BatchSystem system : systems) {
            try {
                bySystem.put(system.name(), system.hosts());
            } catch (Failure away) {
                if (bySystem.getOrDefault(system.name(), List.of()).isEmpty()) {
                    fault = Optional.of(Text.printable(away.getMessage()));
                }
            }
        }
        List<String> hosts = distinct(bySystem.values().stream().flatMap(List::stream));
        if (hosts.isEmpty() && fault.isEmpty()) {
            fault = Optional.of("no batch system here lists any host; ask the admin to say where its commands are,"
                    + " as with torque-bin, or to set cluster-hosts");
        }
        return new Listing(hosts, fault);
    }

    private static List<String> distinct(Stream<String> hosts) {
        Set<String> seen = new HashSet<>();
        return hosts.filter(host -> seen.add(host.toLowerCase(Locale.ROOT))).toList();
    }
}
