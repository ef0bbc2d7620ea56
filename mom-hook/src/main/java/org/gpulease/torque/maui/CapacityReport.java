package org.gpulease.torque.maui;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.regex.Pattern;
import org.gpulease.api.Failure;
import org.gpulease.api.PublicFile;
import org.gpulease.api.Text;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.FaultLog;
import org.gpulease.batch.Programs;
import org.gpulease.torque.site.MomConfig;
import org.gpulease.torque.site.TorqueHost;

/**
 * Tells Maui, through pbs_mom's status updates, how many GPUs this node has and how many are free. It does nothing
 * unless pbs_mom's configuration has the line {@code gpulease !.../libexec/torque/capacity}. Not for concurrent use.
 */
public final class CapacityReport {

    private static final int USUAL_INTERVAL_SECONDS = 45;
    private static final Pattern EARLIER_UPDATE = Pattern.compile("Last Msg To Server: +[1-9]");

    private final Path momConfig;
    private final Path file;
    private final Programs commands;
    private final FaultLog faults = new FaultLog("Maui hears of free GPUs again");

    public CapacityReport(Settings settings) {
        momConfig = settings.torqueHome.orElse(TorqueHost.USUAL_TORQUE_HOME).resolve("mom_priv/config");
        file = settings.runDir.resolve("capacity");
        commands = new Programs(settings.torqueBin);
    }

    /**
     * Returns once pbs_server has the figures, or once pbs_mom could not be hastened, which is logged. Throws a {@link
     * Failure} if they cannot be written.
     */
    public void report(int inService, int free) {
        Optional<MomConfig> config =
                readMomConfig().filter(found -> found.capacityCommand().isPresent());
        if (config.isEmpty()) {
            return;
        }
        write(new GpuCount(inService, free));
        faults.set(push(config.get()));
    }

    /** This follows every grant, so a node without Torque is told by a question and not by an exception. */
    private Optional<MomConfig> readMomConfig() {
        try {
            return momConfig.toFile().canRead() ? Optional.of(MomConfig.read(momConfig)) : Optional.empty();
        } catch (IOException noMomOfOurs) {
            return Optional.empty();
        }
    }

    /** The script takes the second size if this process is gone, so that Maui sends no GPU job to a dead daemon. */
    private void write(GpuCount capacity) {
        String text = "1 %d %s %s\n"
                .formatted(
                        ProcessHandle.current().pid(),
                        DiskStandIn.size(capacity),
                        DiskStandIn.size(new GpuCount(capacity.inService(), 0)));
        try {
            PublicFile.write(file, text, Instant.now());
        } catch (IOException e) {
            throw new Failure("Maui's count of free GPUs is out of date: cannot write " + file + " (" + Text.cause(e)
                    + "); make room there");
        }
    }

    /**
     * {@code momctl -C} does not hasten an update, but a short interval between updates does. pbs_mom sends the update
     * before it serves the next request. The interval to go back to comes from the configuration, since a daemon that
     * was killed here would have left the short one.
     */
    private Optional<String> push(MomConfig config) {
        Programs.Result result = commands.run("momctl", "-d", "0");
        if (result.succeeded()) {
            if (!EARLIER_UPDATE.matcher(result.out()).find()) {
                awaitNextSecond();
            }
            Programs.Result shortened = setInterval(1);
            Programs.Result restored =
                    setInterval(config.seconds("$status_update_time").orElse(USUAL_INTERVAL_SECONDS));
            result = shortened.succeeded() ? restored : shortened;
        }
        return result.succeeded()
                ? Optional.empty()
                : Optional.of("Maui hears of free GPUs only at pbs_mom's next status update: momctl failed ("
                        + result.complaint() + "); check that pbs_mom runs and that torque-bin is right");
    }

    private Programs.Result setInterval(int seconds) {
        return commands.run("momctl", "-q", "status_update_time=" + seconds);
    }

    /** pbs_mom sends at most one update in each second of its clock, which may lag ours by a timer tick. */
    private static void awaitNextSecond() {
        try {
            Thread.sleep(1015 - System.currentTimeMillis() % 1000);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
