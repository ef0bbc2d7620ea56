package org.gpulease.htcondor.site;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** HTCondor's configuration on this host, with its macros expanded. Names are in upper case, as they have none. */
public record CondorConfig(Map<String, String> values) {
    public static final String INVENTORY = "MACHINE_RESOURCE_INVENTORY_GPUs";
    public static final String OFFLINE = "OFFLINE_MACHINE_RESOURCE_GPUs";
    public static final String DEFAULT_KEYWORD = "STARTER_DEFAULT_JOB_HOOK_KEYWORD";
    public static final String WRAPPER = "USER_JOB_WRAPPER";

    private static final Pattern MANY_LINES = Pattern.compile("(?msd)^\\S+ @=(\\w+)$.*?^@\\1$");
    private static final Pattern ENTRY = Pattern.compile("(?md)^([\\w.]+) =(.*)$");
    private static final Pattern HOOK = Pattern.compile(
            "(?:STARTER\\.)?(\\w+)_HOOK_(PREPARE_JOB(_BEFORE_TRANSFER)?|UPDATE_JOB_INFO|JOB_EXIT|FETCH_WORK)");
    private static final Pattern SHARING = Pattern.compile("\\s--?(rep|div)");

    /** Reads the output of condor_config_val -dump. */
    public static CondorConfig parse(String dump) {
        Map<String, String> values = new TreeMap<>();
        ENTRY.matcher(MANY_LINES.matcher(dump).replaceAll(""))
                .results()
                .filter(entry -> !entry.group(2).isBlank())
                .forEach(entry -> values.put(
                        entry.group(1).toUpperCase(Locale.ROOT), entry.group(2).strip()));
        return new CondorConfig(values);
    }

    public Optional<String> value(String name) {
        return Optional.ofNullable(values.get(name.toUpperCase(Locale.ROOT)));
    }

    /** The value that one daemon goes by. */
    public Optional<String> valueFor(String daemon, String name) {
        return value(daemon + "." + name).or(() -> value(name));
    }

    /** The values with the daemon's prefix and without, one of which hides the other. */
    public Stream<String> bothFor(String daemon, String name) {
        return Stream.concat(value(daemon + "." + name).stream(), value(name).stream());
    }

    public List<String> list(String name) {
        return value(name).stream()
                .flatMap(Pattern.compile("[,\\s]+")::splitAsStream)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    public boolean runsJobs() {
        return list("DAEMON_LIST").stream().anyMatch("STARTD"::equalsIgnoreCase);
    }

    /** Whether the starter keeps a job from opening GPUs that were not assigned to it. It does unless told not to. */
    public boolean hidesGpus() {
        return !valueFor("STARTER", "STARTER_HIDE_GPU_DEVICES").orElse("true").matches("(?i)false|f|no|0");
    }

    /** Every keyword whose hooks a starter may run. It runs those of one: the site's, the job's, or the default. */
    public Set<String> hookKeywords() {
        Set<String> keywords = new TreeSet<>();
        values.keySet().stream()
                .map(HOOK::matcher)
                .filter(Matcher::matches)
                .forEach(hook -> keywords.add(hook.group(1)));
        Stream.of("STARTER_JOB_HOOK_KEYWORD", DEFAULT_KEYWORD)
                .flatMap(name -> bothFor("STARTER", name))
                .filter(keyword -> keyword.matches("\\w+"))
                .forEach(keyword -> keywords.add(keyword.toUpperCase(Locale.ROOT)));
        return keywords;
    }

    /** Why leases cannot go with the way that the site declares its GPUs: the cause, a semicolon, the remedy. */
    public Optional<String> inventoryFault() {
        List<String> ids = list("MACHINE_RESOURCE_GPUs");
        if (!ids.isEmpty() && ids.get(0).matches("[0-9]+") && ids.size() == 1) {
            return Optional.of(
                    "MACHINE_RESOURCE_GPUs is a bare count, so HTCondor tells no job which GPU it has; remove"
                            + " that line, run gpuleased setup, and restart the startd");
        }
        String discovery =
                value(INVENTORY).or(() -> value("STARTD_DETECT_GPUS")).orElse("");
        return Set.copyOf(ids).size() < ids.size()
                        || SHARING.matcher(" " + discovery).find()
                ? Optional.of("HTCondor gives each GPU to several jobs here, and a lease has one holder; list each GPU"
                        + " once, without -repeat or -divide, or leave gpulease off this node")
                : Optional.empty();
    }
}
