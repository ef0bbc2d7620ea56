package org.gpulease.admin.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.gpulease.admin.plugins.BatchPlugins;
import org.gpulease.api.Failure;
import org.gpulease.api.config.Tool;
import org.gpulease.batch.doctor.BatchChecks;
import org.gpulease.batch.doctor.Check;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.node.os.OwnProcess;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** gpuleased doctor. */
@Command(
        name = "doctor",
        header = "Checks this host, and says how to fix what is wrong.",
        description = {
            "Checks what applies to this host: the driver, the daemon, the batch system's hooks and settings, MUNGE, the gate,"
                    + " Maui, SELinux and PATH. It changes nothing, and needs no daemon. Run it as root, with the"
                    + " daemon's settings.%n"
        },
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:nothing failed; there may be warnings",
            "1:a check failed",
            "2:wrong usage or settings",
            "77:--cluster without root"
        },
        footer = {"%nExample:", "  gpuleased doctor --cluster"})
public final class Doctor extends Tool {
    @Option(
            names = "--cluster",
            description =
                    "Also asks the daemon of every node that the batch system lists, which checks its port, MUNGE key and"
                            + " clock.")
    private boolean cluster;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            description = "A check that has not ended by then fails. Default: 45.")
    private int timeoutSeconds = 45;

    @Override
    protected int run(Gpus gpus) throws IOException {
        if (cluster && !OwnProcess.isRoot()) {
            throw Failure.notAllowed("daemons answer only root; run 'sudo gpuleased doctor --cluster'");
        }
        var runner = new CheckRunner(new PrintWriter(System.out, false, UTF_8), Duration.ofSeconds(timeoutSeconds));
        CompletableFuture<List<BatchChecks>> systems = runner.begin(() -> BatchPlugins.all().stream()
                .map(plugin -> plugin.checks(settings, configFile.path()))
                .toList());
        runner.run(List.of(new Check("host", () -> List.of(roles(systems.join())))));
        if (!systems.isCompletedExceptionally()) {
            runner.run(new HostChecks(settings, systems.join(), gpus, runner, cluster).all());
        }
        return runner.conclude();
    }

    private static Finding roles(List<BatchChecks> systems) {
        if (!OwnProcess.isRoot()) {
            return Finding.warn("only root can check the batch system, MUNGE and SELinux", "sudo gpuleased doctor");
        }
        List<String> roles =
                systems.stream().flatMap(system -> system.roles().stream()).toList();
        return Finding.ok(
                "checked as " + (roles.isEmpty() ? "a login host or workstation" : String.join(" and ", roles)));
    }
}
