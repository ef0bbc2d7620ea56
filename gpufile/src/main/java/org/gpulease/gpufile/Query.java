package org.gpulease.gpufile;

import static java.util.stream.Collectors.joining;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What gpufile prints. */
record Query(GpuFileCommand asked) {

    String text() {
        GpuFile file = GpuFile.read(path());
        if (asked.query.equals("devices") || asked.query.equals("env")) {
            String indices = devices(file);
            return showing(
                    asked.file == null && asked.host == null
                            ? ThisJob.uuids(System.getenv()).orElse(indices)
                            : indices);
        }
        int ranks = 0;
        var hosts = new StringBuilder();
        for (Map.Entry<String, List<Integer>> share : file.indicesByHost().entrySet()) {
            int count = share.getValue().size();
            ranks += count;
            hosts.append(HostFile.lines(share.getKey(), count, asked.slots));
        }
        return asked.query.equals("ranks") ? ranks + "\n" : hosts.toString();
    }

    /** What a caller whose question has no answer gets, so that it sees no GPU. */
    String afterFailure() {
        return showing("-1");
    }

    /** What makes the caller see these devices; nothing, for a query that is not about devices. */
    private String showing(String devices) {
        if (!asked.query.equals("env")) {
            return asked.query.equals("devices") ? devices + "\n" : "";
        }
        Optional<Shell> named = Shell.named(asked.shell == null ? "" : asked.shell);
        Shell syntax = named.isPresent() ? named.get() : Shell.above(System.getProperty("gpulease.caller", "self"));
        var lines = new StringBuilder(syntax.assignment("CUDA_VISIBLE_DEVICES", devices));
        lines.append(syntax.assignment("CUDA_DEVICE_ORDER", "PCI_BUS_ID"));
        // Containers prefer these, and a launcher may have copied the first host's.
        for (String copy : List.of("APPTAINERENV_CUDA_VISIBLE_DEVICES", "SINGULARITYENV_CUDA_VISIBLE_DEVICES")) {
            if (System.getenv(copy) != null) {
                lines.append(syntax.assignment(copy, devices));
            }
        }
        return lines.toString();
    }

    private Path path() {
        String name = asked.file == null ? System.getenv("PBS_GPUFILE") : asked.file;
        if (name == null || name.isEmpty()) {
            throw new GpuFileException(
                    (asked.file == null ? "PBS_GPUFILE is not set" : "the name after --file is empty")
                            + "; run this in a job's script, or name a file with --file");
        }
        try {
            return Path.of(name);
        } catch (InvalidPathException e) {
            throw new GpuFileException("cannot open " + name + " in this locale; give the file a plain name");
        }
    }

    private String devices(GpuFile file) {
        Set<String> listed = file.indicesByHost().keySet();
        List<String> names =
                asked.host == null ? ThisHost.names(ThisHost.kernelName(), System.getenv()) : List.of(asked.host);
        List<String> found = ThisHost.find(names, listed);
        if (found.isEmpty()) {
            throw new GpuFileException(path() + " lists no GPU on " + names.get(0) + ", only on " + some(listed)
                    + "; if one of those is this host, name it with --host or " + ThisHost.ALIASES);
        } else if (found.size() > 1) {
            throw new GpuFileException(
                    names.get(0) + " could be any of " + some(found) + "; name one in full with --host");
        }
        return String.join(",", file.devicesOn(found.get(0)));
    }

    private static String some(Collection<String> hosts) {
        return hosts.stream().limit(4).collect(joining(", ")) + (hosts.size() > 4 ? " and others" : "");
    }
}
