package org.gpulease.commands;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.ClusterReport;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import org.gpulease.commands.view.ClusterView;
import org.gpulease.lease.GpuFilter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "nodes",
        sortOptions = false,
        description = "Shows the GPUs of all the cluster's hosts, which hosts do not answer, and totals.",
        footer = {"%nExample:", "  gpulease nodes --free --min-memory 40G", Commands.EXIT_CODES})
final class Nodes implements UserCommand {
    @Option(names = "--free", description = "Only GPUs that a new request could have now.")
    boolean free;

    @Mixin
    FilterOptions kinds = new FilterOptions();

    @Mixin
    ViewOptions view = new ViewOptions();

    @Override
    public CompletableFuture<Outcome> run(Session session) {
        return session.cluster()
                .allNodes()
                .thenApply(all -> {
                    ClusterReport some = chosen(all);
                    if (some.totals().gpus() == 0 && all.totals().gpus() > 0) {
                        session.caller().tell("none of the " + all.totals().gpus() + " GPUs matches these options");
                    }
                    return some;
                })
                .thenApply(cluster -> view.show(
                        session.caller(), cluster, sheet -> ClusterView.write(cluster, sheet), cluster.hostsFault()));
    }

    private ClusterReport chosen(ClusterReport cluster) {
        GpuFilter filter = kinds.filter(Set.of());
        return !free && filter.equals(GpuFilter.ANY)
                ? cluster
                : cluster.only(gpu -> (gpu.available() || !free) && gpu.matches(filter));
    }
}
