package org.gpulease.gpufile;

import java.util.OptionalInt;
import picocli.CommandLine;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Reads any command line of gpufile or gpu-mpirun, with picocli. */
public final class AnyArguments {
    /** The options that both programs have. */
    public static final class Help {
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
    }

    private AnyArguments() {}

    /**
     * Fills in the command's options.
     *
     * @param endsAtProgram whether all from the first word that is no option belongs to another program
     * @return the exit status, if help, the version or a complaint was printed and there is nothing left to do
     */
    public static OptionalInt parse(Object command, boolean endsAtProgram, String... arguments) {
        var line = new CommandLine(command)
                .setExpandAtFiles(false)
                .setPosixClusteredShortOptionsAllowed(false)
                .setStopAtPositional(endsAtProgram);
        try {
            line.parseArgs(arguments);
        } catch (ParameterException e) {
            String cause = e instanceof UnmatchedArgumentException stray && !stray.isUnknownOption()
                    ? "'" + stray.getUnmatched().get(0) + "' is one word too many"
                    : String.valueOf(e.getMessage());
            return OptionalInt.of(complain(line.getCommandName(), cause));
        }
        if (line.isUsageHelpRequested()) {
            line.usage(System.out, Ansi.OFF);
        } else if (line.isVersionHelpRequested()) {
            System.out.println(line.getCommandName() + " "
                    + AnyArguments.class.getPackage().getImplementationVersion());
        } else {
            return OptionalInt.empty();
        }
        return OptionalInt.of(0);
    }

    static int complain(String program, String cause) {
        Console.say(program, cause + "; see " + program + " --help");
        return Console.MISUSED;
    }
}
