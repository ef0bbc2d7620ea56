package org.gpulease.torque.hooks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.gpulease.lease.job.JobRun.HostSlots;

/** $PBS_NODEFILE: a line for each of a job's processors, the mother superior's first. */
final class NodeFile {
    private static final Pattern HOST = Pattern.compile("\\w[\\w.-]{0,254}");

    private NodeFile() {}

    static List<HostSlots> read(Path file) throws IOException {
        Map<String, Integer> slots = new LinkedHashMap<>();
        for (String line : Files.readAllLines(file, ISO_8859_1)) {
            if (HOST.matcher(line.strip()).matches()) {
                slots.merge(line.strip(), 1, Integer::sum);
            } else if (!line.isBlank()) {
                throw new IOException(file + " has a line that is not a host name");
            }
        }
        if (slots.isEmpty()) {
            throw new IOException(file + " is empty");
        }
        return slots.entrySet().stream()
                .map(host -> new HostSlots(host.getKey(), host.getValue()))
                .toList();
    }
}
