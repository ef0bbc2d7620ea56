package org.gpulease.gpufile;

import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The gpufile program's options. */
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
    AnyArguments.Help help = new AnyArguments.Help();

    /** Fills in the options and returns true, or changes nothing if that takes picocli. */
    boolean readPlainly(List<String> words) {
        Optional<PlainArguments> plain =
                PlainArguments.read(words, Set.of("--slots"), Set.of("--file", "--host", "--shell"), false);
        if (plain.isPresent()) {
            query = plain.get().operands().get(0);
            file = plain.get().value("--file");
            host = plain.get().value("--host");
            shell = plain.get().value("--shell");
            slots = plain.get().has("--slots");
        }
        return plain.isPresent();
    }

    /** Cause and remedy, if the options make no sense. */
    Optional<String> misuse() {
        if (!QUERIES.contains(query)) {
            return Optional.of("'" + query + "' is not one of devices, ranks, env and hostfile");
        } else if (shell != null && Shell.named(shell).isEmpty()) {
            return Optional.of("'" + shell + "' is not one of sh, csh and fish");
        }
        return Optional.empty();
    }
}
