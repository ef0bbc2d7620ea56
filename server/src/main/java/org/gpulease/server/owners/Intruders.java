package org.gpulease.server.owners;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.gpulease.api.Describe;
import org.gpulease.api.Text;
import org.gpulease.api.config.Settings;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.node.accounts.Accounts;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Stat;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.threads.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Names another user's process on a leased GPU in the log, once, and ends it if the site has chosen that. */
public final class Intruders implements Conductor.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Intruders.class);

    private final boolean kills;
    private final Executor thread = Threads.serial("intruders");
    private final Map<String, List<Integer>> named = new HashMap<>();

    public Intruders(Settings settings) {
        kills = settings.killIntruders;
    }

    @Override
    public void observed(GpuStatus status) {
        List<Integer> intruders = status.intruders();
        List<Integer> before = Objects.requireNonNullElse(named.put(status.gpu().uuid(), intruders), List.of());
        intruders.stream()
                .filter(pid -> !before.contains(pid))
                .forEach(pid -> thread.execute(() -> handle(pid, status)));
    }

    private void handle(int pid, GpuStatus status) {
        String what = "GPU " + status.gpu().index() + " is " + Describe.reason(status);
        LOG.warn("{}", Text.printable(what));
        Optional<Stat> process = new ProcSnapshot().stat(pid);
        // Root may be a container's user or an MPS server. A number means that a name could not be looked up.
        boolean certain = Accounts.userOf(pid)
                        .filter(user -> !user.equals("root")
                                && isName(user)
                                && user.equals(status.userOf(pid).orElse("")))
                        .isPresent()
                && status.leases().stream().map(Lease::user).allMatch(Intruders::isName);
        if (kills && certain) {
            process.ifPresent(stat -> Reaper.end(stat.id(), what, thread));
        }
    }

    private static boolean isName(String user) {
        return !user.matches("-?\\d+");
    }
}
