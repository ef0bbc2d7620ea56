package org.gpulease.slurm.site;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Installation;
import org.gpulease.batch.ScriptChain;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.batch.setup.SignedScript;

/** The three programs that slurm.conf names, and the scripts through which set-up chains ours with a site's. */
public enum SlurmHook {
    PROLOG("Prolog", "prolog"),
    EPILOG("Epilog", "epilog"),
    TASK_PROLOG("TaskProlog", "task-prolog");

    private static final Path USUAL_RUN_DIR = Path.of("/run/gpulease");

    private final String key;
    private final String program;

    SlurmHook(String key, String program) {
        this.key = key;
        this.program = program;
    }

    /** As {@link ConfLines} has it. */
    public String lowerKey() {
        return key.toLowerCase(Locale.ROOT);
    }

    public Path ours() {
        return Installation.tree().resolve("libexec/slurm").resolve(program);
    }

    /** Beside slurm.conf, so that whatever shares or copies that file's directory brings it along. */
    public Path wrapper(Path confDir) {
        return confDir.resolve("gpulease-" + program);
    }

    public String line(Path confDir) {
        return key + "=" + wrapper(confDir);
    }

    /** The programs or patterns that the configuration gives for it. */
    public List<String> named(SlurmConf conf) {
        return conf.lines().all(lowerKey()).stream()
                .map(name -> name.startsWith("/")
                        ? name
                        : conf.file().resolveSibling(".").normalize() + "/" + name)
                .toList();
    }

    /** The cause, a semicolon and the remedy, if it has several lines: which of them run depends on Slurm's release. */
    public Optional<String> repetition(SlurmConf conf) {
        List<String> named = named(conf);
        return named.size() < 2
                ? Optional.empty()
                : Optional.of(
                        "slurm.conf has several %s lines (%s), and Slurm may run only the last; keep one of your own, and run gpuleased setup"
                                .formatted(key, String.join(", ", named)));
    }

    public boolean isWrapper(String name) {
        return name.endsWith("/gpulease-" + program);
    }

    /** Whether one of those {@link #named} is our wrapper, even a missing one, or leads to ours in another way. */
    public boolean reaches(String name) {
        try {
            return isWrapper(name)
                    || Glob.matching(Path.of(name)).stream().anyMatch(file -> ScriptChain.reaches(file, ours()));
        } catch (IOException | IllegalArgumentException unreadable) {
            return false;
        }
    }

    /** While this file exists, wrappers that had to stay after undoing run only the site's hooks on this host. */
    public static Path offMarker(Settings settings) {
        return settings.stateDir.toAbsolutePath().resolve("slurm-hooks-off");
    }

    /**
     * A wrapper that works where gpulease is not installed, since a missing Prolog drains a node. The site's Prolog
     * comes before ours, which may then set modes undisturbed; its other hooks come after, and have the last word.
     */
    public String script(Optional<String> sites, Settings settings) {
        Path runDir = settings.runDir.toAbsolutePath();
        var own = new StringBuilder();
        if (!runDir.equals(USUAL_RUN_DIR)) {
            own.append("export GPULEASE_RUN_DIR=" + Finding.word(runDir) + "\n");
            own.append(this == TASK_PROLOG ? "echo \"export GPULEASE_RUN_DIR=$GPULEASE_RUN_DIR\"\n" : "");
        }
        String ours = Finding.word(ours());
        // Only the TaskProlog may fail: the others would drain the node, even if they were killed.
        own.append("[[ ! -x %1$s || -e %2$s ]] || %1$s || %3$s\n"
                .formatted(ours, Finding.word(offMarker(settings)), this == TASK_PROLOG ? "exit" : "true"));
        String theirs = sites.map(site -> "run " + Finding.word(site) + "\n").orElse("");
        String runner = sites.isEmpty() ? "" : """
                # As slurmd would: all that match the pattern, the last first, until one fails.
                run() {
                  local IFS='' at
                  set -- $1
                  for ((at = $#; at > 0; at--)); do "${!at}" || exit; done
                }
                """;
        return SignedScript.signed(runner + (this == PROLOG ? theirs + own : own + theirs));
    }

    @Override
    public String toString() {
        return key;
    }
}
