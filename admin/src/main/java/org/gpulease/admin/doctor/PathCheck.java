package org.gpulease.admin.doctor;

import static org.gpulease.batch.doctor.Finding.word;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.gpulease.batch.doctor.Finding;

/** Whether scripts get our gpu-free. An older one takes no lease, and hands out GPUs that we think free or ours. */
record PathCheck(Path ours) {
    /** sudo and root's profile often leave out /usr/local/bin, which comes first for users. */
    private static final String USERS_PATH = "/usr/local/bin:/usr/bin:/bin";

    List<Finding> run(String path) throws IOException {
        Set<Path> others = new LinkedHashSet<>();
        boolean found = collectOthers(path, others);
        found |= collectOthers(USERS_PATH, others);
        List<Finding> faults = new ArrayList<>();
        for (Path other : others) {
            faults.add(Finding.fail(
                    other + " is not this gpulease's gpu-free, and comes earlier on PATH",
                    "mv %1$s %2$s && ln -s %3$s %1$s".formatted(word(other), word(other + ".old"), word(ours))));
        }
        if (!found && others.isEmpty()) {
            faults.add(Finding.warn("gpu-free is not on PATH", "ln -s " + word(ours) + " /usr/local/bin/"));
        }
        return Finding.orOk(faults, "gpu-free on PATH is this gpulease's");
    }

    /** Adds those that come before ours, and says whether ours came. */
    private boolean collectOthers(String path, Set<Path> others) throws IOException {
        for (String dir : path.split(":", -1)) {
            Path file = Path.of(dir, "gpu-free");
            if (file.isAbsolute() && Files.isRegularFile(file) && Files.isExecutable(file)) {
                if (Files.mismatch(file, ours) < 0) {
                    return true;
                }
                others.add(Path.of(dir).toRealPath().resolve("gpu-free"));
            }
        }
        return false;
    }
}
