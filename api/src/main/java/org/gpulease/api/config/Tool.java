package org.gpulease.api.config;

import java.io.IOException;
import java.util.Map;
import java.util.function.Function;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Reading;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A subcommand of gpuleased. It needs no daemon, and reads the same settings. */
public abstract class Tool {
    @Mixin
    protected ConfigFile configFile = new ConfigFile();

    @Mixin
    protected Settings settings = new Settings();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    private boolean help;

    /** This host's GPUs, asked of the driver that the settings name. */
    @FunctionalInterface
    public interface Gpus {
        /**
         * Each GPU in index order, with what it says now. A host without an NVIDIA device has none.
         *
         * @throws Failure if the driver cannot be used or does not answer
         */
        Map<Gpu, Reading> read();
    }

    /**
     * Parses the arguments and does the work.
     *
     * @param command the one whose user object this is
     * @return the exit code
     */
    public final int execute(CommandLine command, String[] arguments, Function<Settings, Gpus> hardware)
            throws IOException {
        configFile.parse(command, arguments);
        if (help) {
            command.usage(System.out);
            return 0;
        }
        return run(hardware.apply(settings));
    }

    /** Does the work, and gives the exit code. */
    protected abstract int run(Gpus gpus) throws IOException;
}
