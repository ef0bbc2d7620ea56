package org.gpulease.api.config;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Inventory;
import org.gpulease.lease.Reading;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A subcommand of gpuleased. It needs no daemon, and reads the same settings. */
@Command(sortOptions = false, abbreviateSynopsis = true)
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

    private final Map<String, String> given = new TreeMap<>();

    /** This host's GPUs, asked of the driver that the settings name. */
    public interface Gpus {
        /**
         * Each GPU in index order, with what it says now. A host without an NVIDIA device has none.
         *
         * @throws Failure if the driver cannot be used or does not answer
         */
        Map<Gpu, Reading> read();

        /**
         * Gives each GPU the compute mode that it had before a daemon, which must have stopped, leased it.
         *
         * @throws Failure as {@link #read} does
         */
        void restoreModes();

        /**
         * What the GPUs are and how they are connected.
         *
         * @throws Failure as {@link #read} does, and if a GPU cannot be opened
         */
        Inventory inventory();
    }

    /**
     * Parses the arguments and does the work.
     *
     * @param command the one whose user object this is
     * @return the exit code
     */
    public final int execute(CommandLine command, String[] arguments, Function<Settings, Gpus> hardware)
            throws IOException {
        configFile.parse(command, arguments).matchedOptions().forEach(this::noteIfSetting);
        if (help) {
            command.usage(System.out);
            return 0;
        }
        return run(hardware.apply(settings));
    }

    private void noteIfSetting(CommandLine.Model.OptionSpec option) {
        if (new CommandLine(new Settings()).getCommandSpec().findOption(option.longestName()) != null) {
            String text = option.originalStringValues().get(0);
            boolean isPath = List.of(option.auxiliaryTypes()).contains(Path.class);
            given.put(
                    option.longestName(),
                    isPath ? Path.of(text).toAbsolutePath().toString() : text);
        }
    }

    /** The settings that were given as flags, as the configuration file would have them. */
    protected final Map<String, String> settingsGiven() {
        return Map.copyOf(given);
    }

    /** Does the work, and gives the exit code. */
    protected abstract int run(Gpus gpus) throws IOException;
}
