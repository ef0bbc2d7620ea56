package org.gpulease.admin;

import java.io.IOException;
import java.util.Arrays;
import org.gpulease.admin.doctor.Doctor;
import org.gpulease.admin.setup.Setup;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.api.Version;
import org.gpulease.api.config.Arguments;
import org.gpulease.api.config.ConfigFile;
import org.gpulease.api.config.HelpOptions;
import org.gpulease.api.config.Settings;
import org.gpulease.api.config.Tool;
import org.gpulease.batch.generate.Generator;
import org.gpulease.node.gpu.Driver;
import org.gpulease.node.gpu.Simulator;
import org.gpulease.node.os.OwnProcess;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.ParameterException;

@Command(
        name = "gpuleased",
        sortOptions = false,
        abbreviateSynopsis = true,
        subcommands = {Setup.class, Doctor.class, Generate.class},
        description = {
            "Leases this node's GPUs to shells and batch jobs. It runs in the foreground and logs to stderr. Leases"
                    + " outlast a restart.",
            "Each option but --config is also a key of the configuration file, as in compute-mode = default.%n"
        },
        footer = {
            "%nExample, without a GPU or root:",
            "  gpuleased --simulate 4xV100 --run-dir /tmp/gl --state-dir /tmp/gl/state"
        })
public final class Gpuleased {
    @Mixin
    ConfigFile configFile = new ConfigFile();

    @Mixin
    Settings settings = new Settings();

    @Mixin
    HelpOptions help = new HelpOptions();

    public static void main(String[] arguments) {
        var main = new Gpuleased();
        var command = new CommandLine(main);
        CommandLine tool =
                arguments.length == 0 ? null : command.getSubcommands().get(arguments[0]);
        try {
            if (tool == null) {
                main.run(command, arguments);
            } else {
                runTool(tool, Arrays.copyOfRange(arguments, 1, arguments.length));
            }
        } catch (ParameterException e) {
            fail(ExitCode.USAGE, Arguments.explain(e));
        } catch (Failure e) {
            fail(e.code(), e.getMessage());
        } catch (IOException e) {
            String what = tool == null ? "the run dir" : "a file";
            fail(
                    ExitCode.FAILED,
                    "cannot use " + what + " (" + Text.cause(e) + "); check its permissions and free space");
        }
    }

    private static void runTool(CommandLine tool, String[] arguments) throws IOException {
        CommandLine inner = arguments.length == 0 ? null : tool.getSubcommands().get(arguments[0]);
        if (inner != null) {
            runTool(inner, Arrays.copyOfRange(arguments, 1, arguments.length));
            return;
        }
        OwnProcess.makeFilesReadable();
        // picocli cannot parse for a subcommand whose parent has parsed nothing.
        var alone = new CommandLine(tool.<Object>getCommand())
                .setCommandName(tool.getCommandSpec().qualifiedName());
        if (tool.getCommand() instanceof Tool command) {
            System.exit(command.execute(alone, arguments, given -> probe(command, given)));
        }
        tool.<Generate>getCommand().explain(alone, arguments);
    }

    private static GpuProbe probe(Tool command, Settings settings) {
        Driver driver = Service.driver(settings);
        // Any user may generate, with no run dir.
        return new GpuProbe(
                command instanceof Generator && driver instanceof Simulator simulator
                        ? simulator.makingNoFiles()
                        : driver,
                settings.runDir);
    }

    private void run(CommandLine command, String[] arguments) throws IOException {
        CommandLine.ParseResult late = configFile.parse(command, arguments).subcommand();
        if (late != null) {
            String name = late.commandSpec().name();
            throw Failure.usage("'" + name + "' must come first; write gpuleased " + name + " OPTIONS");
        }
        if (command.isUsageHelpRequested()) {
            command.usage(System.out);
        } else if (command.isVersionHelpRequested()) {
            System.out.println(Version.LINE);
        } else {
            Service.run(settings);
        }
    }

    private static void fail(ExitCode code, String message) {
        System.err.println("gpuleased: " + Text.printable(message));
        System.exit(code.number());
    }
}
