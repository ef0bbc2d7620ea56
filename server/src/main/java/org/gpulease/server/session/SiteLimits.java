package org.gpulease.server.session;

import java.time.Duration;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.Leases;
import org.gpulease.api.Text;
import org.gpulease.api.config.Settings;
import org.gpulease.api.config.TimeSpan;
import org.gpulease.lease.Request;
import org.gpulease.lease.Tenure;
import org.gpulease.node.accounts.Accounts;

/** The site's limits on what a process may take from the node. Root has none, and jobs have their scheduler's. */
final class SiteLimits {
    private final Settings settings;
    private final Relay relay;
    private final boolean inAllowedGroup;

    /** Looks groups up, so it may block. */
    SiteLimits(Settings settings, Relay relay) {
        this.settings = settings;
        this.relay = relay;
        inAllowedGroup = settings.allowedGroups
                .filter(groups -> relay.uid() != 0)
                .map(groups -> Stream.of(groups.split(",", -1))
                        .anyMatch(group -> Accounts.isInGroup(relay.process().pid(), group.strip())))
                .orElse(true);
    }

    /** The terms of a lease from the node's pool. The caller is told of those that it did not choose. */
    Tenure tenure(Leases.Spec spec) {
        if (relay.uid() == 0) {
            return spec.tenure();
        } else if (!inAllowedGroup) {
            throw Failure.notAllowed("only members of " + settings.allowedGroups.orElse("")
                    + " may lease GPUs here; ask the admin to add you, and log in again");
        } else if (spec.count() > quota()) {
            throw Failure.notAllowed("a user may hold at most " + Text.gpus(quota()) + " here; ask for fewer");
        }
        Optional<Duration> asked = spec.tenure().timeLimit();
        Optional<Duration> longest = settings.maxTime;
        if (asked.isPresent() && longest.isPresent() && asked.get().compareTo(longest.get()) > 0) {
            throw Failure.notAllowed(
                    "a lease may last at most " + TimeSpan.format(longest.get()) + " here; give a shorter --time");
        }
        Optional<Duration> limit = asked.or(() ->
                Stream.concat(settings.defaultTime.stream(), longest.stream()).min(Comparator.naturalOrder()));
        Stream.concat(
                        limit.filter(time -> asked.isEmpty()).map(time -> "after " + TimeSpan.format(time)).stream(),
                        settings
                                .idleTimeout
                                .map(time -> "when its GPUs have been idle for " + TimeSpan.format(time))
                                .stream())
                .reduce((one, other) -> one + ", or " + other)
                .ifPresent(when -> relay.tell("at this site, such a lease ends " + when));
        return new Tenure(spec.tenure().shared(), limit);
    }

    int quota() {
        return relay.uid() == 0 ? Request.NO_QUOTA : settings.maxGpusPerUser.orElse(Request.NO_QUOTA);
    }
}
