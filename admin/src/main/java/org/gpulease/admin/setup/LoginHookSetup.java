package org.gpulease.admin.setup;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Installation;
import org.gpulease.batch.setup.MarkedFile;
import org.gpulease.batch.setup.SetupPlan;
import org.gpulease.batch.setup.SetupRun;
import org.gpulease.server.ssh.LoginHook;
import org.gpulease.server.ssh.PamFile;

/** Puts libexec/ssh/adopt into the PAM files of sshd and rshd, which read them anew for each connection. */
record LoginHookSetup(SetupRun run) {

    void plan(SetupPlan plan) throws IOException {
        if (!run.settings().fence) {
            planUndo(plan);
            return;
        }
        for (Path path : LoginHook.pamFiles()) {
            var file = new MarkedFile(path, run.journal());
            String site = file.siteText();
            var pam = new PamFile(LoginHook.PAM_DIR, site);
            OptionalInt offset = pam.offsetForHook();
            if (pam.hook().isPresent()) {
                file.planRestoring(plan);
            } else if (offset.isEmpty()) {
                file.planRestoring(plan);
                plan.advise(LoginHook.noPlaceIn(path).message());
            } else {
                file.planEdit(
                        plan,
                        "have " + path + " bring each job's connections into its fence",
                        MarkedFile.appended(site.substring(0, offset.getAsInt()), List.of(rule()))
                                + site.substring(offset.getAsInt()));
            }
        }
        LoginHook.sshdFault().ifPresent(fault -> plan.advise(fault.message()));
    }

    private String rule() {
        Path runDir = run.settings().runDir.toAbsolutePath();
        return "session optional pam_exec.so quiet type=open_session "
                + Installation.plain(Installation.tree().resolve("libexec/ssh/adopt"), "PAM")
                + (runDir.equals(new Settings().runDir) ? "" : " " + Installation.plain(runDir, "PAM"));
    }

    void planUndo(SetupPlan plan) throws IOException {
        for (Path path : LoginHook.pamFiles()) {
            new MarkedFile(path, run.journal()).planRestoring(plan);
        }
    }
}
