package org.gpulease.admin.doctor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.math.BigInteger;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.api.Text;
import org.gpulease.api.Version;
import org.gpulease.batch.Programs;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.node.ipc.Credentials;
import org.gpulease.server.store.RunDir;
import org.jspecify.annotations.Nullable;

/** The daemon, asked the way that users and hooks ask it. */
record DaemonCheck(Path runDir, Path tree) {
    private static final String RESTART = "systemctl restart gpuleased";

    static final Finding HUNG = Finding.fail("gpuleased does not answer", RESTART);

    /** The capability that the driver demands for setting a compute mode. */
    private static final int CAP_SYS_ADMIN = 21;

    private static final Pattern CAPABILITIES = Pattern.compile("(?md)^CapEff:\\s+(\\p{XDigit}+)");

    Path socket() {
        return RunDir.socketIn(runDir);
    }

    /** Judges its answer, given how many GPUs the driver shows to this process, if that is known. */
    List<Finding> answer(Supplier<Optional<Integer>> gpuCount) throws IOException {
        Programs.Result result = ask("status", "--json");
        // With a fault of the driver, it answers and fails.
        if (!result.succeeded() && !result.out().startsWith("{")) {
            return List.of(silence(result.complaint()));
        }
        String running = ask("--version").out().strip();
        if (!running.equals(Version.LINE)) {
            return List.of(
                    Finding.fail("the daemon is " + running + ", but " + Version.LINE + " is installed", RESTART));
        }
        Map<String, Object> status = JSON.std.mapFrom(result.out());
        if (status.containsKey("driverFault")) {
            return List.of(ofDaemon(status.get("driverFault")));
        }
        List<?> gpus = (List<?>) status.getOrDefault("gpus", List.of());
        List<Finding> faults = new ArrayList<>();
        int instances = 0;
        for (Object entry : gpus) {
            Map<?, ?> gpu = (Map<?, ?>) entry;
            instances += String.valueOf(gpu.get("uuid")).startsWith("MIG-") ? 1 : 0;
            if ("failed".equals(gpu.get("state"))) {
                faults.add(ofDaemon(gpu.get("reason")));
            } else if ("busy".equals(gpu.get("state")) && List.of().equals(gpu.get("processes"))) {
                faults.add(Finding.warn(
                        "GPU " + gpu.get("index") + " is not leased, as it shows " + gpu.get("reason"),
                        "gpulease resume " + gpu.get("index") + "  # if nothing runs on it"));
            }
        }
        int cards = gpus.size() - instances;
        gpuCount.get()
                .filter(count -> count != cards)
                .ifPresent(count -> faults.add(Finding.fail(
                        "gpuleased has %s, but the driver finds %d".formatted(Text.gpus(cards), count), RESTART)));
        return Finding.orOk(faults, "gpuleased answers at " + socket() + ", and has " + Text.gpus(gpus.size()));
    }

    private Programs.Result ask(String... words) {
        List<String> command = new ArrayList<>(List.of(
                "GPULEASE_RUN_DIR=" + runDir, tree.resolve("bin/gpulease").toString()));
        command.addAll(List.of(words));
        return new Programs(Optional.empty()).run("env", command);
    }

    private Finding silence(String complaint) {
        if (complaint.contains("socat is not installed")) {
            return Finding.fail(
                    "socat is not installed, so no command reaches gpuleased", "dnf install socat  # or apt");
        }
        return complaint.contains("is not running")
                ? Finding.fail(
                        "gpuleased is not running: nothing answers at " + socket(),
                        "systemctl enable --now gpuleased  # if it stops again: journalctl -u gpuleased")
                : Finding.fail("gpuleased does not answer (" + complaint + ")", RESTART);
    }

    private static Finding ofDaemon(@Nullable Object fault) {
        return Finding.fail("gpuleased says: " + fault);
    }

    /** Goes by the daemon's capabilities, since the only other way to know is to set a mode. */
    List<Finding> modeRights() throws IOException {
        Optional<Credentials> listener = listener();
        return listener.isEmpty() ? List.of() : modeRights(listener.get());
    }

    /** Who has the socket open. */
    Optional<Credentials> listener() {
        try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket()))) {
            return Optional.of(Credentials.of(channel));
        } catch (IOException notRunning) {
            return Optional.empty();
        }
    }

    private static List<Finding> modeRights(Credentials daemon) throws IOException {
        Path status = Path.of("/proc", Integer.toString(daemon.pid()), "status");
        Matcher effective = CAPABILITIES.matcher(Files.exists(status) ? Files.readString(status, ISO_8859_1) : "");
        boolean may =
                effective.find() ? new BigInteger(effective.group(1), 16).testBit(CAP_SYS_ADMIN) : daemon.uid() == 0;
        if (may) {
            return List.of(Finding.ok("gpuleased has the right to set compute modes"));
        }
        return List.of(Finding.fail(
                "gpuleased runs as " + daemon.user() + " without CAP_SYS_ADMIN, so it cannot set compute modes",
                daemon.uid() == 0
                        ? "systemctl edit gpuleased && " + RESTART
                                + "  # add CapabilityBoundingSet=CAP_SYS_ADMIN under [Service]"
                        : "kill " + daemon.pid()
                                + " && sudo systemctl enable --now gpuleased  # or set compute-mode = leave"));
    }
}
