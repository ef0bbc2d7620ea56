package org.gpulease.torque.doctor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.gpulease.batch.doctor.Finding.word;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.doctor.FileMode;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.torque.site.MomConfig;

/** The prologue and epilogue: that they are ours, that pbs_mom will run them, and that nothing stands in for them. */
record HookCheck(Path momPriv, MomConfig config, Scripts scripts, Path runDir) {
    private static final List<String> OURS = List.of("prologue", "epilogue");
    private static final Pattern HOOK = Pattern.compile("(pro|epi)logue(\\..*)?", Pattern.DOTALL);
    private static final Pattern TORQUES_OWN =
            Pattern.compile("(pro|epi)logue(\\.user)?(\\.parallel)?|epilogue\\.precancel");
    private static final Pattern RUN_DIR = Pattern.compile("(?md)^[^#\n]*\\bGPULEASE_RUN_DIR=(/[!-~]*)");
    private static final Pattern RUN_AS_USER = Pattern.compile("\\.(user|precancel)");

    List<Finding> run() throws IOException {
        List<Finding> faults = new ArrayList<>();
        OURS.forEach(name -> presence(name).ifPresent(faults::add));
        try (Stream<Path> files = Files.list(momPriv)) {
            for (Path file : files.filter(Files::exists).sorted().toList()) {
                String name = String.valueOf(file.getFileName());
                if (TORQUES_OWN.matcher(name).matches()) {
                    permissions(file, RUN_AS_USER.matcher(name).find(), "pbs_mom refuses ")
                            .ifPresent(faults::add);
                } else if (HOOK.matcher(name).matches()) {
                    stray(file, name).ifPresent(faults::add);
                }
            }
        }
        for (String name : OURS) {
            faults.addAll(chained(name));
        }
        runDirFault().ifPresent(faults::add);
        return Finding.orOk(faults, "the prologue and epilogue in " + momPriv + " run gpulease's");
    }

    private Optional<Finding> presence(String name) {
        Path file = momPriv.resolve(name);
        if (scripts.reaches(file, name)) {
            return Optional.empty();
        }
        String fault = Files.exists(file) ? " does not run " + scripts.named(name) : " is missing";
        return Optional.of(Finding.fail(file + fault, "gpuleased setup"));
    }

    /** Root also runs our script and the site's own, whose permissions pbs_mom never sees. */
    private List<Finding> chained(String name) throws IOException {
        List<Finding> faults = new ArrayList<>();
        Path hook = momPriv.resolve(name);
        for (Path file : List.of(scripts.named(name), Path.of(momPriv.toRealPath() + ".site", name))) {
            if (Files.exists(hook) && Files.exists(file) && !Files.isSameFile(file, hook)) {
                permissions(file, false, "root's " + name + " cannot safely run ")
                        .ifPresent(faults::add);
            }
        }
        return faults;
    }

    /** The hooks have their run dir from set-up's script, or else from Torque's environment file. */
    private Optional<Finding> runDirFault() throws IOException {
        Path theirs = new Settings().runDir;
        for (Path file : List.of(momPriv.resolveSibling("pbs_environment"), momPriv.resolve("prologue"))) {
            Matcher named = RUN_DIR.matcher(Files.isRegularFile(file) ? Files.readString(file, ISO_8859_1) : "");
            if (named.find()) {
                theirs = Path.of(named.group(1));
            }
        }
        return theirs.equals(runDir)
                        || (Files.exists(theirs) && Files.exists(runDir) && Files.isSameFile(theirs, runDir))
                ? Optional.empty()
                : Optional.of(Finding.fail(
                        "the hooks look for gpuleased in " + theirs + ", but run-dir is " + runDir, "gpuleased setup"));
    }

    /** The rule is that of pbs_mom's check_pelog_permissions. */
    private Optional<Finding> permissions(Path file, boolean runsAsUser, String verdict) throws IOException {
        FileMode mode = FileMode.of(file);
        if (!mode.isRegular()) {
            return Optional.of(Finding.fail(verdict + file + ", which is not a file", moveAway(file)));
        }
        boolean accepted = config.checksHookOwners()
                ? mode.uid() == 0 && mode.hasAll(runsAsUser ? 0505 : 0500) && !mode.hasAny(0022)
                : mode.hasAny(0111);
        return accepted
                ? Optional.empty()
                : Optional.of(Finding.fail(
                        "%s%s (%s)".formatted(verdict, file, mode),
                        "chown root %1$s && chmod %2$s+rx,go-w %1$s".formatted(word(file), runsAsUser ? "uo" : "u")));
    }

    private Optional<Finding> stray(Path file, String name) {
        String[] hookAndType = name.split("\\.", 2);
        return scripts.reaches(file, hookAndType[0])
                ? Optional.empty()
                : Optional.of(Finding.warn(
                        "qsub -T %s runs %s in place of the %s".formatted(word(hookAndType[1]), file, hookAndType[0]),
                        moveAway(file)));
    }

    private static String moveAway(Path file) {
        return "mv -i " + word(file) + " " + word(file.resolveSibling("unused." + file.getFileName()));
    }
}
