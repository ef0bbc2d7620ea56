package org.gpulease.gpufile;

import static java.util.stream.Collectors.joining;

import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The gpufile program's options, and what it prints for them. */
@Command(
        name = "gpufile",
        sortOptions = false,
        customSynopsis = "gpufile [OPTION...] devices | ranks | env | hostfile",
        description = "Reads a job's GPU file, which has a line HOST-gpuN for each of its GPUs. Needs no daemon.",
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {"0:success", "1:no usable file, or no GPU on this host", "2:wrong usage"},
        footer = {
            "%nOn failure, devices and env give -1, which hides all GPUs.%n",
            "Examples:",
            "  export CUDA_VISIBLE_DEVICES=$(gpufile devices)",
            "  eval \"$(gpufile env)\"        # in csh: eval `gpufile env`",
            "  gpufile hostfile > hosts     # for Open MPI: gpufile hostfile --slots",
            "  mpirun -np $(gpufile ranks) -machinefile hosts pmemd.cuda.MPI -O"
        })
public final class GpuFileCommand {
    static final List<String> QUERIES = List.of("devices", "ranks", "env", "hostfile");
    static final String NO_GPU = "-1";

    static final class Queries implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return QUERIES.iterator();
        }
    }

    @Parameters(
            paramLabel = "QUERY",
            completionCandidates = Queries.class,
            description = {
                "devices: this host's GPUs, as in 0,1",
                "ranks: the number of GPUs on all hosts",
                "env: commands that set CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER",
                "hostfile: an MPI host file, with a line for each GPU"
            })
    String query = "";

    @Option(names = "--file", paramLabel = "FILE", description = "The file to read, if not $PBS_GPUFILE.")
    @Nullable
    String file;

    @Option(
            names = "--host",
            paramLabel = "HOST",
            description = "The host for devices and env, if not this one. To give hosts other names, set "
                    + ThisHost.ALIASES + "=n1=n1-ib,n2=n2-ib.")
    @Nullable
    String host;

    @Option(
            names = "--shell",
            paramLabel = "sh|csh|fish",
            description = "The syntax for env, if not that of the calling shell.")
    @Nullable
    String shell;

    @Option(
            names = "--slots",
            description = "Makes hostfile write HOST slots=N. Open MPI needs this where a host has one GPU; the other"
                    + " launchers refuse it.")
    boolean slots;

    @Mixin
    Usage.Help help = new Usage.Help();

    /** Cause and remedy, if the options make no sense. */
    Optional<String> misuse() {
        if (!QUERIES.contains(query)) {
            return Optional.of("'" + query + "' is not one of devices, ranks, env and hostfile");
        } else if (shell != null && Shell.named(shell).isEmpty()) {
            return Optional.of("'" + shell + "' is not one of sh, csh and fish");
        }
        return Optional.empty();
    }

    String answer() {
        Map<String, List<Integer>> gpus = GpuFile.read(path()).indicesByHost();
        if (query.equals("devices") || query.equals("env")) {
            String indices = devices(gpus);
            return showing(file == null && host == null ? jobsUuids().orElse(indices) : indices);
        }
        int ranks = 0;
        var hosts = new StringBuilder();
        for (Map.Entry<String, List<Integer>> share : gpus.entrySet()) {
            int count = share.getValue().size();
            ranks += count;
            hosts.append(slots ? share.getKey() + " slots=" + count + "\n" : (share.getKey() + "\n").repeat(count));
        }
        return query.equals("ranks") ? ranks + "\n" : hosts.toString();
    }

    /** What makes the caller see these devices; nothing, for a query that is not about devices. */
    String showing(String devices) {
        if (!query.equals("env")) {
            return query.equals("devices") ? devices + "\n" : "";
        }
        Optional<Shell> named = Shell.named(shell == null ? "" : shell);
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
        String name = file == null ? System.getenv("PBS_GPUFILE") : file;
        if (name == null || name.isEmpty()) {
            throw new GpuFileException((file == null ? "PBS_GPUFILE is not set" : "the name after --file is empty")
                    + "; run this in a job's script, or name a file with --file");
        }
        try {
            return Path.of(name);
        } catch (InvalidPathException e) {
            throw new GpuFileException("cannot open " + name + " in this locale; give the file a plain name");
        }
    }

    private String devices(Map<String, List<Integer>> gpus) {
        List<String> names = host == null ? ThisHost.names(ThisHost.kernelName(), System.getenv()) : List.of(host);
        List<String> found = ThisHost.find(names, gpus.keySet());
        if (found.isEmpty()) {
            throw new GpuFileException(path() + " lists no GPU on " + names.get(0) + ", only on " + some(gpus.keySet())
                    + "; if one of those is this host, name it with --host or " + ThisHost.ALIASES);
        } else if (found.size() > 1) {
            throw new GpuFileException(
                    names.get(0) + " could be any of " + some(found) + "; name one in full with --host");
        }
        var devices = new StringJoiner(",");
        for (int index : new TreeSet<>(gpus.get(found.get(0)))) {
            devices.add(Integer.toString(index));
        }
        return devices.toString();
    }

    /** The daemon gives a job UUIDs where the file's indices would be wrong: behind a fence, or beside MIG or a lost GPU. */
    private static Optional<String> jobsUuids() {
        Optional<String> job = ThisJob.id(System.getenv());
        if (job.isEmpty()) {
            return job;
        }
        try (var variables = new FileInputStream(ThisJob.variablesFile(job.get(), System.getenv()))) {
            var given = new Properties();
            given.load(variables);
            String value = given.getProperty("CUDA_VISIBLE_DEVICES", "");
            return value.startsWith("GPU-") || value.startsWith("MIG-") ? Optional.of(value) : Optional.empty();
        } catch (IOException noDaemonHere) {
            return Optional.empty();
        }
    }

    private static String some(Collection<String> hosts) {
        return hosts.stream().limit(4).collect(joining(", ")) + (hosts.size() > 4 ? " and others" : "");
    }
}
