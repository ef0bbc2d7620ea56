package org.gpulease.server;

import java.io.IOException;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.api.config.ConfigFile;
import org.gpulease.api.config.Settings;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

@Command(
        name = "gpuleased",
        sortOptions = false,
        abbreviateSynopsis = true,
        description = {
            "Leases this node's GPUs to shells and batch jobs. It runs in the foreground and logs to stderr. Leases"
                    + " outlast a restart.",
            "Each option but --config is also a key of the configuration file, as in compute-mode = default.%n"
        },
        footer = {"%nExample, without a GPU or root:", "  gpuleased --simulate 4xV100 --run-dir /tmp/gpulease"})
public final class Main {
    @Mixin
    ConfigFile configFile = new ConfigFile();

    @Mixin
    Settings settings = new Settings();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Shows the version.")
    boolean version;

    public static void main(String[] arguments) {
        try {
            new Main().run(arguments);
        } catch (ParameterException e) {
            fail(ExitCode.USAGE, e.getMessage() + "; see 'gpuleased --help'");
        } catch (Failure e) {
            fail(e.code(), e.getMessage());
        } catch (IOException e) {
            fail(ExitCode.FAILED, "cannot use the run dir (" + e + "); check its permissions and free space");
        }
    }

    private void run(String[] arguments) throws IOException {
        var command = new CommandLine(this);
        configFile.parse(command, arguments);
        if (help) {
            command.usage(System.out);
        } else if (version) {
            System.out.println("gpulease " + Main.class.getPackage().getImplementationVersion());
        } else {
            Daemon.serve(settings);
        }
    }

    private static void fail(ExitCode code, String message) {
        System.err.println("gpuleased: " + Text.printable(message));
        System.exit(code.number());
    }
}
