package org.gpulease.torque.setup;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.gpulease.api.Job;
import org.gpulease.api.Text;
import org.gpulease.batch.HostNames;
import org.gpulease.batch.Matches;

/**
 * What pbs_mom has saved of a job in its .JB file.
 *
 * @param cookie the PBS_JOBCOOKIE of this run
 * @param execGpus the GPUs that pbs_server gave it, as in {@code n1-gpu/0+n2-gpu/0}
 */
record SavedJob(String id, String user, Optional<String> cookie, String execGpus) {
    private static final Pattern BINARY_ID = Pattern.compile("([0-9]+(?:\\[[0-9]+])?\\.[\\w.-]+)\0");
    private static final Pattern GPUS = Pattern.compile("([^+]+)-gpu/([0-9]{1,4})(?:-([0-9]{1,4}))?");

    /** The file is XML since Torque 4.5. Before, it is a struct and then each attribute's name and value as C strings. */
    static Optional<SavedJob> parse(String text) {
        boolean isXml = text.startsWith("<?xml");
        Function<String, Optional<String>> attribute = name -> Matches.first(
                Pattern.compile(isXml ? "<" + name + "(?: [^<>]*)?>([^<]+)<" : "\0" + name + "\0+([^\0]+)\0"), text);
        return (isXml ? attribute.apply("jobid") : Matches.first(BINARY_ID, text))
                .filter(Job::isId)
                .map(id -> new SavedJob(
                        id,
                        attribute.apply("euser").map(Text::printable).orElse("unknown"),
                        attribute.apply("cookie").filter(cookie -> cookie.matches("\\p{XDigit}{32}")),
                        attribute.apply("exec_gpus").orElse("")));
    }

    /** Torque's numbers for the job's GPUs on the host that has one of these names. */
    List<Integer> gpusOn(List<String> names) {
        Map<String, List<Integer>> byHost = new LinkedHashMap<>();
        GPUS.matcher(execGpus).results().forEach(item -> {
            int first = Integer.parseInt(item.group(2));
            IntStream.rangeClosed(first, item.group(3) == null ? first : Integer.parseInt(item.group(3)))
                    .forEach(byHost.computeIfAbsent(item.group(1), host -> new ArrayList<>())::add);
        });
        return names.stream()
                .flatMap(name -> HostNames.find(name, List.copyOf(byHost.keySet())).stream())
                .findFirst()
                .map(byHost::get)
                .orElse(List.of());
    }
}
