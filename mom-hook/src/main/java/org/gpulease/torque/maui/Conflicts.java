package org.gpulease.torque.maui;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.torque.request.Submission;

/** Finds the settings of Maui and of pbs_server that {@link DiskStandIn} upsets, or that upset it. */
public final class Conflicts {
    private static final String AVAILABILITY = "NODEAVAILABILITYPOLICY";
    private static final String COUNTS_AS_PROCESSORS =
            "a GPU job's processor equivalents now follow its share of all GPUs, if that exceeds its share of all processors";
    private static final Pattern PE_LIMIT = Pattern.compile("\\bO?MAXI?PE\\b");
    private static final Pattern NODE_DISK = Pattern.compile("\\b[AC]DISK\\b");
    private static final Pattern NOT_ZERO = Pattern.compile("[1-9]");
    private static final Pattern FILE_SETTING =
            Pattern.compile("(?md)^set (server|queue \\S+) (resources_(default|max)\\.file) = (\\S+)");

    private Conflicts() {}

    public static List<Finding> inMaui(Path mauiCfg) throws IOException {
        MauiConfig config = MauiConfig.read(mauiCfg);
        List<Finding> found = new ArrayList<>();
        availability(config).ifPresent(found::add);
        // Both are parts of the priority's resource component, which RESWEIGHT multiplies. That is 1 unless it is set.
        if (config.last("RESWEIGHT").filter(line -> line.value().matches("0+")).isEmpty()) {
            String swamps = "each GPU counts as a million MB of disk, which swamps the rest of a job's priority";
            nonZero(config, "DISKWEIGHT").ifPresent(line -> found.add(fail(line, swamps, "set it to 0")));
            nonZero(config, "PEWEIGHT")
                    .ifPresent(line ->
                            found.add(warn(line, COUNTS_AS_PROCESSORS, "unless you want that, use PROCWEIGHT")));
        }
        for (MauiConfig.CfgLine line : config.lines()) {
            if (PE_LIMIT.matcher(line.value()).find() || line.parameter().endsWith("MAXPEPERUSERCOUNT")) {
                String effect = COUNTS_AS_PROCESSORS + ", so this limit may block it";
                found.add(warn(line, effect, "raise the limit, or use MAXPROC"));
            }
        }
        config.last("FSPOLICY")
                .filter(line -> line.words().contains("DEDICATEDPES"))
                .ifPresent(line -> found.add(
                        warn(line, COUNTS_AS_PROCESSORS, "unless you want to charge for that, use DEDICATEDPS")));
        config.all("NODECFG").forEach(line -> found.addAll(ofNode(line)));
        blocking(config).ifPresent(found::add);
        if (config.all("JOBNODEMATCHPOLICY").noneMatch(line -> line.words().contains("EXACTNODE"))) {
            found.add(Finding.warn(
                    "no JOBNODEMATCHPOLICY EXACTNODE (" + mauiCfg + "): nodes=2:gpus=2 may get four GPUs on one host",
                    "unless you want that, add that line and restart Maui"));
        }
        return found;
    }

    /** Each word is POLICY, or POLICY:RESOURCE, which wins for that resource. */
    private static Optional<Finding> availability(MauiConfig config) {
        return lastPolicy(config, ":DISK")
                .or(() -> lastPolicy(config, ""))
                .filter(found -> !found.getKey().equals("COMBINED"))
                .map(found -> {
                    String ignored = found.getKey().equals("DEDICATED")
                            ? "how many GPUs are really free"
                            : "the GPUs that it has just given out";
                    String effect = "Maui ignores " + ignored + ", and sends jobs to nodes that refuse them";
                    return fail(found.getValue(), effect, "end that line with COMBINED:DISK");
                });
    }

    private static Optional<Map.Entry<String, MauiConfig.CfgLine>> lastPolicy(MauiConfig config, String resource) {
        return config.all(AVAILABILITY)
                .flatMap(line -> line.words().stream()
                        .filter(word -> word.matches("(COMBINED|DEDICATED|UTILIZED)" + resource))
                        .map(word -> Map.entry(word.replace(resource, ""), line)))
                .reduce((earlier, later) -> later);
    }

    private static Optional<MauiConfig.CfgLine> nonZero(MauiConfig config, String parameter) {
        return config.last(parameter)
                .filter(line -> NOT_ZERO.matcher(line.value()).find());
    }

    private static List<Finding> ofNode(MauiConfig.CfgLine line) {
        List<Finding> found = new ArrayList<>();
        if (NODE_DISK.matcher(line.value()).find()) {
            String effect = "on a GPU node, ADISK and CDISK are now a million for each GPU";
            found.add(warn(line, effect, "take them out of PRIORITYF"));
        }
        if (line.value().contains("gpus=")) {
            String effect = "Maui can start a gpus= job there before its GPUs are counted";
            found.add(fail(line, effect, "take the gpus= features out"));
        }
        return found;
    }

    private static Optional<Finding> blocking(MauiConfig config) {
        String effect = "with BACKFILLPOLICY NONE, a GPU job blocks CPU jobs while the gate is down";
        return config.last("BACKFILLPOLICY")
                .filter(line -> line.words().contains("NONE"))
                .flatMap(none -> config.last("DEFERTIME"))
                .filter(line -> !NOT_ZERO.matcher(line.value()).find())
                .map(line -> warn(line, effect, "remove that line"));
    }

    /** For a line under which jobs start wrongly or not at all. */
    private static Finding fail(MauiConfig.CfgLine line, String effect, String change) {
        return Finding.fail(line + ": " + effect, change + ", and restart Maui");
    }

    private static Finding warn(MauiConfig.CfgLine line, String effect, String change) {
        return Finding.warn(line + ": " + effect, change + ", and restart Maui");
    }

    /** Reads what {@code qmgr -c 'print server'} printed. */
    public static List<Finding> inServer(String printed) {
        List<Finding> found = new ArrayList<>();
        for (Matcher line = FILE_SETTING.matcher(printed); line.find(); ) {
            found.add(fileSetting(line.group(1), line.group(2), line.group(3).equals("max"), line.group(4)));
        }
        if (!printed.contains("set server scheduling = True")) {
            found.add(Finding.warn(
                    "scheduling is off (server): the gate cannot wake Maui, so GPU jobs wait for its next poll",
                    "qmgr -c 'set server scheduling = true'"));
        }
        return found;
    }

    private static Finding fileSetting(String owner, String attribute, boolean isMax, String size) {
        String setting = "%s = %s (%s)".formatted(attribute, size, owner);
        String unset = "qmgr -c 'unset %s %s'".formatted(owner, attribute);
        if (isMax) {
            return Finding.warn(setting + ": users cannot 'qalter -l' a GPU job that waits", unset);
        }
        long bytes = Submission.current(Map.of("file", size)).fileBytes().orElse(0);
        long processors = DiskStandIn.tasksBesideGpus(bytes);
        String which = processors == 0 ? "every" : "beyond " + processors + ", each";
        String effect = "Maui counts it for each processor of a CPU job, so on a GPU node " + which
                + " such processor takes from the GPUs";
        return new Finding(processors == 0 ? Finding.Level.FAIL : Finding.Level.WARN, setting + ": " + effect, unset);
    }
}
