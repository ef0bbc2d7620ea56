package org.gpulease.admin.doctor;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.List;
import org.gpulease.api.JobVariables;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.doctor.Finding;

/** Whether jobs are fenced here. It reads what the daemon found, whose rights and mounts may differ from doctor's. */
record FenceCheck(Settings settings) {
    List<Finding> run() throws IOException {
        try {
            Finding why = Finding.fail(Files.readString(JobVariables.fenceProblem(settings.runDir)));
            String text = "jobs can open each other's GPUs, since " + why.text();
            return List.of(settings.fence ? Finding.warn(text, why.remedy()) : Finding.ok(text));
        } catch (NoSuchFileException none) {
            // With neither file, no daemon has run, which another check tells.
            return Files.exists(JobVariables.fenceMarker(settings.runDir))
                    ? List.of(Finding.ok("a trial fence kept a process from a GPU"))
                    : List.of();
        }
    }
}
