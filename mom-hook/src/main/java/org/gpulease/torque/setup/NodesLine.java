package org.gpulease.torque.setup;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.gpulease.batch.generate.CpusOption;
import org.gpulease.batch.generate.Generator;
import org.gpulease.batch.generate.GpuModel;
import org.gpulease.lease.Inventory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** gpuleased generate torque-nodes. */
@Command(
        name = "torque-nodes",
        description = "Prints this host's line of Torque's server_priv/nodes, with each GPU model as a property.%n",
        footer = {"%nExample:", "  gpuleased generate torque-nodes --cpus 16"})
public final class NodesLine extends Generator {
    @Mixin
    private CpusOption cpus = new CpusOption();

    @Override
    protected List<String> lines(Inventory inventory) throws IOException {
        List<String> words = new ArrayList<>(List.of(settings.ownName(), "np=" + cpus.count()));
        if (!inventory.leasable().isEmpty()) {
            words.add("gpus=" + inventory.leasable().size());
        }
        words.addAll(GpuModel.of(inventory.leasable()));
        return List.of(String.join(" ", words));
    }
}
