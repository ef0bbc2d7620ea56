package org.gpulease.api;

import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * One run of a batch job.
 *
 * @param hosts in node-file order, each once, named as in the node file
 * @param motherSuperior the one of {@code hosts} that runs the hooks and the script
 * @param gpuFile where the mother superior's $PBS_GPUFILE belongs
 * @param jobFile the file that the mother superior's MOM keeps while it has the job
 */
public record Job(String id, String user, List<Host> hosts, String motherSuperior, Path gpuFile, Path jobFile) {
    private static final Pattern ID = Pattern.compile("[0-9A-Za-z][0-9A-Za-z._\\[\\]-]{0,127}");

    /** A host, and how many of its processors the job has. */
    public record Host(String name, int slots) {}

    public Job {
        hosts = List.copyOf(hosts);
        if (!isId(id)) {
            throw new Failure(ExitCode.USAGE, "'" + id + "' is not a job id; only pbs_mom should run this hook");
        }
        if (hosts.stream().noneMatch(host -> host.name().equals(motherSuperior))) {
            throw new IllegalArgumentException(motherSuperior + " is not a host of job " + id);
        }
    }

    /** Whether the text is safe to name a file with. */
    public static boolean isId(String text) {
        return ID.matcher(text).matches();
    }
}
