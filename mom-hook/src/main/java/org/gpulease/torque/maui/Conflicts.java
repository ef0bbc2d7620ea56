package org.gpulease.torque.maui;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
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
        return Stream.of(
                        availability(config).stream(),
                        weights(config),
                        processorEquivalents(config),
                        nodes(config),
                        blocking(config).stream(),
                        packing(config, mauiCfg).stream())
                .flatMap(conflicts -> conflicts)
                .toList();
    }

    /** Each word is POLICY, or POLICY:RESOURCE, which wins for that resource. */
    private static Optional<Finding> availability(MauiConfig config) {
        return lastPolicy(config, ":DISK")
                .or(() -> lastPolicy(config, ""))
                .filter(found -> !found.getKey().equals("COMBINED"))
                .map(found -> inMaui(
                        found.getValue(),
                        found.getKey().equals("DEDICATED")
                                ? "Maui ignores how many GPUs are really free, and sends jobs to nodes that refuse them"
                                : "Maui ignores the GPUs that it has just given out, and sends jobs to nodes that refuse them",
                        "end that line with COMBINED:DISK",
                        true));
    }

    private static Optional<Map.Entry<String, MauiConfig.Line>> lastPolicy(MauiConfig config, String resource) {
        return config.all(AVAILABILITY)
                .flatMap(line -> line.words().stream()
                        .filter(word -> word.matches("(COMBINED|DEDICATED|UTILIZED)" + resource))
                        .map(word -> Map.entry(word.replace(resource, ""), line)))
                .reduce((earlier, later) -> later);
    }

    /** Both are parts of the priority's resource component, which RESWEIGHT multiplies. That is 1 unless it is set. */
    private static Stream<Finding> weights(MauiConfig config) {
        if (config.last("RESWEIGHT").filter(line -> line.value().matches("0+")).isPresent()) {
            return Stream.empty();
        }
        return Stream.concat(
                nonZero(config, "DISKWEIGHT")
                        .map(line -> inMaui(
                                line,
                                "each GPU counts as a million MB of disk, which swamps the rest of a job's priority",
                                "set it to 0",
                                true)),
                nonZero(config, "PEWEIGHT")
                        .map(line ->
                                inMaui(line, COUNTS_AS_PROCESSORS, "unless you want that, use PROCWEIGHT", false)));
    }

    private static Stream<MauiConfig.Line> nonZero(MauiConfig config, String parameter) {
        return config
                .last(parameter)
                .filter(line -> NOT_ZERO.matcher(line.value()).find())
                .stream();
    }

    private static Stream<Finding> processorEquivalents(MauiConfig config) {
        return Stream.concat(
                config.lines().stream()
                        .filter(line -> PE_LIMIT.matcher(line.value()).find()
                                || line.parameter().endsWith("MAXPEPERUSERCOUNT"))
                        .map(line -> inMaui(
                                line,
                                COUNTS_AS_PROCESSORS + ", so this limit may block it",
                                "raise the limit, or use MAXPROC",
                                false)),
                config.last("FSPOLICY").filter(line -> line.words().contains("DEDICATEDPES")).stream()
                        .map(line -> inMaui(
                                line,
                                COUNTS_AS_PROCESSORS,
                                "unless you want to charge for that, use DEDICATEDPS",
                                false)));
    }

    private static Stream<Finding> nodes(MauiConfig config) {
        return Stream.concat(
                config.all("NODECFG")
                        .filter(line -> NODE_DISK.matcher(line.value()).find())
                        .map(line -> inMaui(
                                line,
                                "on a GPU node, ADISK and CDISK are now a million for each GPU",
                                "take them out of PRIORITYF",
                                false)),
                config.all("NODECFG")
                        .filter(line -> line.value().contains("gpus="))
                        .map(line -> inMaui(
                                line,
                                "Maui can start a gpus= job there before its GPUs are counted",
                                "take the gpus= features out",
                                true)));
    }

    private static Optional<Finding> blocking(MauiConfig config) {
        return config.last("BACKFILLPOLICY")
                .filter(line -> line.words().contains("NONE"))
                .flatMap(none -> config.last("DEFERTIME"))
                .filter(line -> !NOT_ZERO.matcher(line.value()).find())
                .map(line -> inMaui(
                        line,
                        "with BACKFILLPOLICY NONE, a GPU job blocks CPU jobs while the gate is down",
                        "remove that line",
                        false));
    }

    private static Optional<Finding> packing(MauiConfig config, Path mauiCfg) {
        return config.all("JOBNODEMATCHPOLICY").anyMatch(line -> line.words().contains("EXACTNODE"))
                ? Optional.empty()
                : Optional.of(conflict(
                        "no JOBNODEMATCHPOLICY EXACTNODE (" + mauiCfg + ")",
                        "nodes=2:gpus=2 may get four GPUs on one host",
                        "unless you want that, add that line and restart Maui",
                        false));
    }

    /** @param isGrave whether jobs then start wrongly or not at all, rather than in another order or with an inconvenience */
    private static Finding conflict(String setting, String effect, String remedy, boolean isGrave) {
        return new Finding(isGrave ? Finding.Level.FAIL : Finding.Level.WARN, setting + ": " + effect, remedy);
    }

    private static Finding inMaui(MauiConfig.Line line, String effect, String change, boolean isGrave) {
        return conflict(line.toString(), effect, change + ", and restart Maui", isGrave);
    }

    /** Reads what {@code qmgr -c 'print server'} printed. */
    public static List<Finding> inServer(String printed) {
        Stream<Finding> files = FILE_SETTING
                .matcher(printed)
                .results()
                .map(line ->
                        fileSetting(line.group(1), line.group(2), line.group(3).equals("max"), line.group(4)));
        return Stream.concat(files, scheduling(printed).stream()).toList();
    }

    private static Optional<Finding> scheduling(String printed) {
        return printed.contains("set server scheduling = True")
                ? Optional.empty()
                : Optional.of(conflict(
                        "scheduling is off (server)",
                        "the gate cannot wake Maui, so GPU jobs wait for its next poll",
                        "qmgr -c 'set server scheduling = true'",
                        false));
    }

    private static Finding fileSetting(String owner, String attribute, boolean isMax, String size) {
        String setting = "%s = %s (%s)".formatted(attribute, size, owner);
        String unset = "qmgr -c 'unset %s %s'".formatted(owner, attribute);
        if (isMax) {
            return conflict(setting, "users cannot 'qalter -l' a GPU job that waits", unset, false);
        }
        long bytes = Submission.current(Map.of("file", size)).fileBytes().orElse(0);
        long processors = DiskStandIn.tasksBesideGpus(bytes);
        return conflict(
                setting,
                "Maui counts it for each processor of a CPU job, so on a GPU node "
                        + (processors == 0 ? "every" : "beyond " + processors + ", each")
                        + " such processor takes from the GPUs",
                unset,
                processors == 0);
    }
}
