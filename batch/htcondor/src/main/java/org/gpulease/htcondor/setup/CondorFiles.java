package org.gpulease.htcondor.setup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.gpulease.batch.setup.SignedScript.signed;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.gpulease.api.Failure;
import org.gpulease.api.config.ConfigFile;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Installation;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.htcondor.hooks.OfflineGpus;
import org.gpulease.htcondor.site.CondorConfig;

/**
 * The files that connect HTCondor to gpulease, worked out from the site's configuration.
 *
 * <p>Our settings have the prefix {@code STARTER.} or {@code STARTD.}. That wins wherever the site has its own, and
 * leaves those to be read. Each script still runs the site's, and lets jobs start, when gpulease's tree is gone.
 */
public record CondorFiles(CondorConfig site, Path gpuleaseConfig, Settings settings) {
    static final String DROP_IN = "99-gpulease.conf";

    private static final String KEYWORD = "GPULEASE";
    private static final String HEADER = "# Written by gpuleased setup, and deleted by gpuleased setup --undo.\n";

    /**
     * One program that the starter runs.
     *
     * @param setting its name in the configuration
     * @param ours its name in libexec/htcondor
     */
    public record Link(String setting, String ours, Path script, Optional<String> sites) {}

    private Path runDir() {
        return settings.runDir.toAbsolutePath();
    }

    public static Path dir(Path gpuleaseConfig) {
        return gpuleaseConfig.resolveSibling("htcondor");
    }

    public static Path libexec() {
        return Installation.tree().resolve("libexec/htcondor");
    }

    static String plain(Path path) {
        return Installation.plain(path, "HTCondor");
    }

    Path dropIn() {
        List<String> dirs = site.list("LOCAL_CONFIG_DIR");
        return dirs.stream()
                .map(Path::of)
                .filter(Files::isDirectory)
                .reduce((earlier, later) -> later)
                .orElseThrow(
                        () -> new Failure(
                                "HTCondor reads no directory of configuration files; make one, and name it in LOCAL_CONFIG_DIR"))
                .resolve(DROP_IN);
    }

    /** Hosts that share the directory, and are not set up, lack the other file. */
    String dropInText() {
        return HEADER + "include ifexist : " + plain(config()) + "\n";
    }

    public Path config() {
        return dir(gpuleaseConfig).resolve("config");
    }

    public String configText() {
        var text = new StringBuilder(HEADER);
        if (hasOurKeyword()) {
            text.append("STARTER." + CondorConfig.DEFAULT_KEYWORD + " = " + KEYWORD + "\n");
        }
        links().forEach(link -> text.append("STARTER." + link.setting() + " = " + plain(link.script()) + "\n"));
        if (hasOurInventory()) {
            // The startd learns which resources there are from names without a prefix.
            // That one comes first, since the prefixed name would count as defining it.
            text.append("""
                    if ! defined %1$s
                      %1$s = %2$s
                    endif
                    STARTD.%1$s = %2$s
                    """.formatted(CondorConfig.INVENTORY, plain(inventory())));
        }
        return text + "include ifexist : " + plain(OfflineGpus.file(runDir())) + "\n";
    }

    private boolean hasOurKeyword() {
        return site.bothFor("STARTER", CondorConfig.DEFAULT_KEYWORD).allMatch(KEYWORD::equals);
    }

    public List<Link> links() {
        Set<String> keywords = new TreeSet<>(site.hookKeywords());
        keywords.remove(KEYWORD);
        if (hasOurKeyword()) {
            keywords.add(KEYWORD);
        }
        List<Link> links = new ArrayList<>(List.of(link(CondorConfig.WRAPPER, "job-wrapper", "")));
        for (String keyword : keywords) {
            links.add(link(keyword + "_HOOK_PREPARE_JOB", "prepare-job", "." + keyword));
            links.add(link(keyword + "_HOOK_JOB_EXIT", "job-exit", "." + keyword));
        }
        return links;
    }

    private Link link(String setting, String ours, String suffix) {
        return new Link(setting, ours, dir(gpuleaseConfig).resolve(ours + suffix), site.value(setting));
    }

    /** What keeps the link from being made: the cause, a semicolon, the remedy. */
    public Optional<String> fault(Link link) throws IOException {
        if (site.value("STARTER." + link.setting())
                .filter(value -> !value.equals(link.script().toString()))
                .isPresent()) {
            return Optional.of(
                    "STARTER.%1$s is set, and would take the place of gpulease's; set %1$s without the prefix"
                            .formatted(link.setting()));
        }
        // The starter would refuse such a hook, and we must not run it in its stead.
        Optional<Path> own =
                link.sites().map(Path::of).filter(path -> !link.setting().equals(CondorConfig.WRAPPER));
        if (own.isPresent()
                && (!Files.isExecutable(own.get())
                        || isOpen(own.get())
                        || isOpen(own.get().resolveSibling(".")))) {
            return Optional.of("%s is %s, which is no program or can be replaced by anyone; mend that, or unset it"
                    .formatted(link.setting(), own.get()));
        }
        return Optional.empty();
    }

    private static boolean isOpen(Path file) throws IOException {
        return Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_WRITE);
    }

    /** Ours comes first, and becomes the site's, which so gets what it always got. */
    public String script(Link link) {
        String passOn = link.sites()
                .map(own -> (link.setting().equals(CondorConfig.WRAPPER) ? "" : "--then ") + word(own) + " ")
                .orElse("");
        return signed("""
                # Do not edit it. To change your own, set %s in HTCondor's configuration and run setup again.
                if [[ -x %2$s ]]; then
                  GPULEASE_RUN_DIR=%3$s exec %2$s %4$s"$@"
                fi
                """.formatted(link.setting(), plain(libexec().resolve(link.ours())), plain(runDir()), passOn)
                + withoutUs(link));
    }

    private static String withoutUs(Link link) {
        return link.sites()
                .map(own -> "exec " + word(own) + " \"$@\"\n")
                .orElse(link.setting().equals(CondorConfig.WRAPPER) ? "exec -- \"$@\"\n" : "exit 0\n");
    }

    /** The files are written a byte for a character. */
    private static String word(String path) {
        return Finding.word(new String(path.getBytes(UTF_8), ISO_8859_1));
    }

    /** What one of these scripts becomes for starters that may yet run it, though set-up is undone. */
    static String idle(String script) {
        int end = script.lastIndexOf("\nfi\n");
        return end < 0
                ? script
                : signed("# It is left for jobs that were running. 'gpuleased setup --undo' deletes it once none is.\n"
                        + script.substring(end + "\nfi\n".length()));
    }

    /** A site's own list or program stays, and so do its arguments to HTCondor's. */
    boolean hasOurInventory() {
        return site.value("MACHINE_RESOURCE_GPUs").isEmpty()
                && site.value("GPU_DISCOVERY_EXTRA").isEmpty()
                && site.value("STARTD_DETECT_GPUS").orElse("-properties").equals("-properties")
                && site.bothFor("STARTD", CondorConfig.INVENTORY)
                        .allMatch(value ->
                                value.equals(inventory().toString()) || value.endsWith(" " + InventoryAd.NAME));
    }

    Path inventory() {
        return dir(gpuleaseConfig).resolve("inventory");
    }

    Path keptInventory() {
        return dir(gpuleaseConfig).resolve("inventory.kept");
    }

    String inventoryScript() {
        return signed("""
                # Without all of its GPUs, a startd with static slots exits and runs no CPU job either.
                %s generate %s%s || exec /bin/cat %s
                """.formatted(
                        plain(Installation.tree().resolve("bin/gpuleased")),
                        InventoryAd.NAME,
                        gpuleaseConfig.equals(ConfigFile.DEFAULT) ? "" : " --config " + plain(gpuleaseConfig),
                        plain(keptInventory())));
    }
}
