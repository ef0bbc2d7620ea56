package org.gpulease.torque.setup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.batch.Disk;
import org.gpulease.batch.setup.SetupPlan;
import org.gpulease.batch.setup.SignedScript;

/**
 * Puts gpulease's prologue and epilogue around the site's own.
 *
 * <p>Those move to {@code mom_priv.site}, since {@code qsub -T} could run any {@code prologue.NAME} in mom_priv. That
 * directory stands beside mom_priv and links to all that is there, so a hook that goes by its own name or looks for
 * files near it works as before, and so does one that is a relative link.
 */
final class MomHooks {
    private static final List<String> NAMES = List.of("prologue", "epilogue");

    private final Path priv;
    private final Path site;
    private final Path stateDir;

    MomHooks(Path momPriv, Path stateDir) throws IOException {
        priv = Files.exists(momPriv) ? momPriv.toRealPath() : momPriv;
        site = Path.of(priv + ".site");
        this.stateDir = stateDir;
    }

    boolean hasTraces() throws IOException {
        return Disk.exists(site)
                || SignedScript.isOurs(priv.resolve("prologue"))
                || SignedScript.isOurs(priv.resolve("epilogue"));
    }

    /** @param checksOwner whether pbs_mom refuses hooks that others than root could change */
    void plan(SetupPlan plan, SpoolScripts scripts, boolean checksOwner) throws IOException {
        if (!Disk.exists(site)) {
            plan.add(
                    "make " + site + " for your own prologue and epilogue",
                    () -> Files.createDirectory(
                            site, PosixFilePermissions.asFileAttribute(Files.getPosixFilePermissions(priv))));
        }
        planLinks(plan);
        for (String name : NAMES) {
            Path hook = priv.resolve(name);
            if (SignedScript.isOurs(hook)) {
                planSavingEdits(plan, hook);
            } else if (Disk.exists(hook)) {
                requireUsable(hook, checksOwner);
                plan.add(
                        "keep your " + name + " as " + site.resolve(name),
                        () -> Disk.duplicate(hook, site.resolve(name)));
            } else {
                plan.quietly(() -> Files.deleteIfExists(site.resolve(name)));
            }
        }
        // The epilogue first, so that no job has a prologue of ours without one.
        for (String name : List.of("epilogue", "prologue")) {
            SignedScript.plan(
                    plan,
                    "have " + priv.resolve(name) + " run gpulease's " + name + " and any of yours",
                    priv.resolve(name),
                    scripts.hook(name, site));
        }
    }

    private void planLinks(SetupPlan plan) throws IOException {
        Map<Path, Path> links = new TreeMap<>();
        for (Path entry : Stream.concat(Disk.list(priv).stream(), Stream.of(priv.resolve("config")))
                .toList()) {
            String name = String.valueOf(entry.getFileName());
            if (!NAMES.contains(name)
                    && !name.matches("\\.gpulease.*|mom.*\\.lock")
                    && !Disk.exists(site.resolve(name))) {
                links.put(site.resolve(name), target(entry));
            }
        }
        if (!links.isEmpty()) {
            plan.add("link to the other files of " + priv + " from there", () -> {
                for (Map.Entry<Path, Path> link : links.entrySet()) {
                    Files.createSymbolicLink(link.getKey(), link.getValue());
                }
            });
        }
    }

    /** Another name for a hook must lead to the site's own. */
    private Path target(Path entry) throws IOException {
        for (String name : NAMES) {
            Path hook = priv.resolve(name);
            if (Files.exists(entry) && Files.exists(hook) && entry.toRealPath().equals(hook.toRealPath())) {
                return Path.of(name);
            }
        }
        return site.relativize(entry);
    }

    /** Behind our script, a hook would escape the checks that pbs_mom makes before it runs one as root. */
    private void requireUsable(Path hook, boolean checksOwner) throws IOException {
        if (!Files.exists(hook)) {
            return;
        }
        String mode = PosixFilePermissions.toString(Files.getPosixFilePermissions(hook));
        boolean safe = mode.matches("r.x.-..-.") && Files.getOwner(hook).equals(Files.getOwner(priv));
        if (!Files.isRegularFile(hook) || !Files.isExecutable(hook) || (checksOwner && !safe)) {
            throw new Failure(
                    "pbs_mom refuses %1$s, and so every job; run chown root %1$s && chmod u+rx,go-w %1$s, or remove it"
                            .formatted(hook));
        }
        requireNotByHand(hook);
    }

    static void requireNotByHand(Path script) throws IOException {
        if (!SignedScript.isOurs(script.toRealPath())
                && Pattern.compile("_gpulease_dir=|(?md)^[^#\n]*libexec/torque/(prologue|epilogue|job-starter)")
                        .matcher(Disk.read(script))
                        .find()) {
            throw new Failure(
                    script + " already runs gpulease, which was set up by hand; take that out, and run setup again");
        }
    }

    private void planSavingEdits(SetupPlan plan, Path hook) throws IOException {
        if (SignedScript.isEdited(hook)) {
            Path copy = stateDir.resolve(hook.getFileName() + ".edited");
            plan.add("save the edited " + hook + " as " + copy, () -> {
                Files.createDirectories(stateDir);
                Disk.create(copy, Disk.read(hook), "rw-r--r--");
            });
            plan.advise("someone edited gpulease's script " + hook + "; those changes no longer run, and are in " + copy
                    + " for you to carry over to your own hook");
        }
    }

    /** A hook that the site has replaced since is left as it is. */
    void planUndo(SetupPlan plan) throws IOException {
        for (String name : NAMES) {
            Path hook = priv.resolve(name);
            if (SignedScript.isOurs(hook)) {
                planSavingEdits(plan, hook);
                if (Disk.exists(site.resolve(name))) {
                    plan.add("put your " + name + " back at " + hook, () -> Disk.duplicate(site.resolve(name), hook));
                } else {
                    plan.add("delete " + hook, () -> Files.delete(hook));
                }
            }
        }
        plan.quietly(() -> Disk.dropDraft(priv.resolve("prologue")));
    }

    /** For when no hook runs from there any more. Files that the site has put there stay. */
    void deleteSiteDir(SetupPlan plan) throws IOException {
        Disk.dropDraft(site.resolve("prologue"));
        for (Path entry : Disk.list(site)) {
            String name = String.valueOf(entry.getFileName());
            if (NAMES.contains(name) || (Files.isSymbolicLink(entry) && isOurLink(entry, name))) {
                Files.delete(entry);
            }
        }
        Disk.deleteIfEmpty(site);
        if (Disk.exists(site)) {
            plan.advise(site + " has files of yours; move them to " + priv + " if your hooks need them");
        }
    }

    private boolean isOurLink(Path link, String name) throws IOException {
        Path target = Files.readSymbolicLink(link);
        return NAMES.contains(target.toString()) || target.equals(site.relativize(priv.resolve(name)));
    }
}
