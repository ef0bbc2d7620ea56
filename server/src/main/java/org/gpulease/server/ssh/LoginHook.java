package org.gpulease.server.ssh;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpulease.api.Text;
import org.gpulease.batch.Disk;
import org.gpulease.batch.doctor.Finding;

/** Whether this host's sshd and rshd run libexec/ssh/adopt. */
public final class LoginHook {
    public static final Path PAM_DIR = Path.of("/etc/pam.d");

    private static final Path SSHD_CONFIG = Path.of("/etc/ssh/sshd_config");

    private LoginHook() {}

    /** The PAM files of those of the two that are installed. */
    public static List<Path> pamFiles() {
        return Stream.of("sshd", "rsh")
                .map(PAM_DIR::resolve)
                .filter(Files::exists)
                .toList();
    }

    /** Why a job's connection to this host would stay outside its fence, if it would. With neither service, none can. */
    public static Optional<Finding> obstacle() {
        return faults().stream().findFirst();
    }

    public static List<Finding> faults() {
        List<Finding> faults = new ArrayList<>();
        try {
            sshdFault().ifPresent(faults::add);
            for (Path file : pamFiles()) {
                faultOf(file).ifPresent(faults::add);
            }
        } catch (IOException | IllegalArgumentException e) {
            faults.add(Finding.warn(
                    "cannot read the configuration of sshd or PAM (" + Text.cause(e) + ")", "mend that file"));
        }
        return faults;
    }

    /** A fault that set-up cannot mend, since turning PAM on changes who may log in. */
    public static Optional<Finding> sshdFault() throws IOException {
        if (!Files.exists(SSHD_CONFIG)) {
            return Optional.empty();
        } else if (!SshdConfig.usesPam(SSHD_CONFIG)) {
            return unfenced("sshd runs with UsePAM no", "set UsePAM yes in " + SSHD_CONFIG + ", and reload sshd");
        }
        return Files.exists(PAM_DIR.resolve("sshd"))
                ? Optional.empty()
                : unfenced(PAM_DIR + " has no file for sshd", "give it one, and run gpuleased setup");
    }

    private static Optional<Finding> faultOf(Path file) throws IOException {
        var pam = new PamFile(PAM_DIR, Disk.read(file));
        Optional<Path> hook = pam.hook();
        if (hook.isEmpty()) {
            return pam.offsetForHook().isPresent()
                    ? unfenced(file + " does not run gpulease's hook", "gpuleased setup")
                    : Optional.of(noPlaceIn(file));
        } else if (pam.exposesHook()) {
            return Optional.of(Finding.fail(
                    file + " runs gpulease's hook as root after pam_env has read the user's own variables",
                    "delete the hook's line, and run gpuleased setup"));
        } else if (!Files.isExecutable(hook.get())) {
            return unfenced(file + " runs " + hook.get() + ", which is missing", "gpuleased setup");
        }
        return pam.hookTakesEffect()
                ? Optional.empty()
                : unfenced(
                        file + " runs gpulease's hook before pam_systemd, or may skip it",
                        "delete the hook's line, and run gpuleased setup");
    }

    public static Finding noPlaceIn(Path file) {
        return unfenced(
                        file + " has no place for gpulease's hook",
                        "put pam_systemd before any user_readenv=1 and any sufficient session rule, and run gpuleased setup")
                .orElseThrow();
    }

    private static Optional<Finding> unfenced(String cause, String remedy) {
        return Optional.of(Finding.warn(cause + ", so jobs of several hosts are not fenced", remedy));
    }
}
