package org.gpulease.lease;

import java.util.List;
import java.util.Optional;

/**
 * A host's GPUs as the driver describes them, in PCI order.
 *
 * @param cards the physical GPUs
 * @param leasable the same, but with its instances in the place of each card that is in MIG mode
 * @param cudaVersion the newest CUDA that the driver supports, as in 12.4
 */
public record Inventory(List<Gpu> cards, List<Gpu> leasable, Topology topology, Optional<String> cudaVersion) {
    public Inventory {
        cards = List.copyOf(cards);
        leasable = List.copyOf(leasable);
    }
}
