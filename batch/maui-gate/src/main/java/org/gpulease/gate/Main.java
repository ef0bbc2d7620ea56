package org.gpulease.gate;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.api.config.Arguments;
import org.gpulease.api.config.ConfigFile;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Programs;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** gpulease-gate. */
@Command(
        name = "gpulease-gate",
        sortOptions = false,
        description = {
            "Makes stock Maui schedule jobs that ask for GPUs. It rewrites each waiting one so that Maui counts its"
                    + " GPUs as disk, and holds, with a comment, those that can never run.",
            "Run one, in the foreground, on pbs_server's host, as a Torque operator who is also a Maui admin. While it"
                    + " is stopped, new GPU jobs wait and all others run.",
            "It shares gpuleased's settings, and uses --torque-bin, --maui-bin and --implied-gpus."
        },
        footerHeading = "%nExample:%n",
        footer = "  gpulease-gate --torque-bin /usr/local/bin --maui-bin /usr/local/maui/bin")
public final class Main {
    private static final Duration TICK = Duration.ofMillis(250);

    /** Reading a long queue from a busy server takes a while. */
    private static final Duration TORQUE_DEADLINE = Duration.ofMinutes(2);

    /** Maui answers only between its scheduling cycles. */
    private static final Duration MAUI_DEADLINE = Duration.ofSeconds(45);

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    private boolean help;

    @Option(
            names = "--restore",
            description =
                    "Gives the jobs that wait their own requests back, lifts the gate's holds, and exits. Stop the"
                            + " gate first; 'gpuleased setup --undo' does both.")
    private boolean restore;

    @Mixin
    private ConfigFile config = new ConfigFile();

    @Mixin
    private Settings settings = new Settings();

    private Main() {}

    public static void main(String[] arguments) throws InterruptedException {
        var main = new Main();
        var command = new CommandLine(main);
        try {
            main.config.parse(command, arguments);
        } catch (ParameterException e) {
            fail(ExitCode.USAGE, Arguments.explain(e));
        } catch (Failure e) {
            fail(ExitCode.USAGE, e.getMessage() + " (see gpulease-gate --help)");
        }
        if (main.help) {
            command.usage(System.out);
        } else if (main.restore) {
            main.restore();
        } else {
            main.watch();
        }
    }

    private static void fail(ExitCode code, String message) {
        System.err.println("gpulease-gate: " + Text.printable(message));
        System.exit(code.number());
    }

    private TorqueClient server() {
        return new TorqueClient(new Programs(settings.torqueBin, TORQUE_DEADLINE));
    }

    private void restore() throws InterruptedException {
        try {
            Restoration.run(server(), line -> System.out.println(Text.printable(line)));
        } catch (Failure e) {
            fail(e.code(), e.getMessage());
        }
    }

    private void watch() throws InterruptedException {
        // Steady, so that setting the system's time neither stalls nor hurries the gate.
        InstantSource clock = () -> Instant.EPOCH.plusNanos(System.nanoTime());
        var gate = new Gate(
                server(),
                new MauiClient(new Programs(settings.mauiBin, MAUI_DEADLINE)),
                new JobRewriter(settings.impliedGpus),
                clock);
        LoggerFactory.getLogger(Main.class).info("watching the queue");
        while (true) {
            gate.round();
            Thread.sleep(TICK.toMillis());
        }
    }
}
