package org.gpulease.server.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.config.AtLeastOne;
import org.gpulease.api.config.Tool;
import org.gpulease.node.proc.Credentials;
import org.gpulease.torque.doctor.Check;
import org.gpulease.torque.doctor.Finding;
import org.gpulease.torque.setup.Host;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** gpuleased doctor. */
@Command(
        name = "doctor",
        sortOptions = false,
        abbreviateSynopsis = true,
        header = "Checks this host, and says how to fix what is wrong.",
        description = {
            "Checks what applies to this host: the driver, the daemon, Torque's hooks and settings, MUNGE, the gate,"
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
            description = "Also asks the daemon of every node that pbsnodes lists, which checks its port, MUNGE key and"
                    + " clock.")
    private boolean cluster;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            converter = AtLeastOne.class,
            description = "A check that has not ended by then fails. Default: 45.")
    private int timeoutSeconds = 45;

    @Override
    protected int run(Gpus gpus) throws IOException {
        if (cluster && !Credentials.isRoot()) {
            throw new Failure(ExitCode.NOT_ALLOWED, "daemons answer only root; run 'sudo gpuleased doctor --cluster'");
        }
        var examination =
                new Examination(new PrintWriter(System.out, false, UTF_8), Duration.ofSeconds(timeoutSeconds));
        CompletableFuture<Host> host = examination.begin(() -> Host.find(settings));
        examination.run(List.of(new Check("host", () -> List.of(roles(host.join())))));
        if (!host.isCompletedExceptionally()) {
            examination.run(new Checks(settings, host.join(), gpus, examination, cluster).all());
        }
        return examination.conclude();
    }

    private static Finding roles(Host host) {
        if (!Credentials.isRoot()) {
            return Finding.warn("only root can check Torque, Maui, MUNGE and SELinux", "sudo gpuleased doctor");
        }
        if (!host.isHead() && !host.isNode() && Files.exists(host.torqueHome().resolve("server_priv/serverdb"))) {
            return Finding.fail("this is the head, but pbs_server is not running", "systemctl start pbs_server");
        }
        List<String> roles = new ArrayList<>();
        if (host.isNode()) {
            roles.add("a Torque node");
        }
        if (host.isHead()) {
            roles.add(host.needsGate() ? "the head, with Maui" : "the head, without Maui");
        }
        return Finding.ok(
                "checked as " + (roles.isEmpty() ? "a login host or workstation" : String.join(" and ", roles)));
    }
}
