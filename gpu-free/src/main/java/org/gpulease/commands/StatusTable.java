package org.gpulease.commands;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import org.gpulease.api.Describe;
import org.gpulease.api.NodeStatus;
import org.gpulease.api.Text;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Request;

/** The node's status for people. */
final class StatusTable {
    private StatusTable() {}

    static String of(NodeStatus status) {
        List<String> lines = new ArrayList<>();
        lines.add(status.node() + ": " + Text.gpus(status.gpus().size())
                + status.simulated()
                        .map(profile -> ", simulated (" + profile + ")")
                        .orElse(""));
        int nameWidth = status.gpus().stream()
                .mapToInt(gpu -> gpu.gpu().name().length())
                .reduce("MODEL".length(), Math::max);
        String row = "%4s  %-" + nameWidth + "s  %4s  %-17s  %-7s  %s";
        if (!status.gpus().isEmpty()) {
            lines.add(row.formatted("GPU", "MODEL", "MEM", "MODE", "STATE", ""));
        }
        for (GpuStatus gpu : status.gpus()) {
            String mode = gpu.mode().map(ComputeMode::toString).orElse("unknown");
            lines.add(row.formatted(
                    gpu.gpu().index(),
                    gpu.gpu().name(),
                    Describe.memory(gpu.gpu()),
                    mode,
                    gpu.state(),
                    Describe.reason(gpu)));
            gpu.leases().stream()
                    .skip(gpu.state() == GpuStatus.State.LEASED ? 1 : 0)
                    .forEach(lease -> lines.add(row.formatted(
                            "", "", "", "", "", "and by " + Describe.holder(lease.user(), lease.owner()))));
        }
        for (Request waiter : status.waiting()) {
            lines.add(
                    "waiting for " + Text.gpus(waiter.count()) + ": " + Describe.holder(waiter.user(), waiter.owner()));
        }
        return lines.stream()
                .map(line -> Text.printable(line).stripTrailing() + "\n")
                .collect(joining());
    }
}
