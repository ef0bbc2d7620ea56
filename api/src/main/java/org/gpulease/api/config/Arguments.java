package org.gpulease.api.config;

import java.time.Duration;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/** How the product's command lines are read, and what is said of one that is wrong. */
public final class Arguments {
    private Arguments() {}

    /** Turns off picocli's access to files and variables, and reads every whole number as a count from 1. */
    public static CommandLine strict(CommandLine command) {
        return command.setExpandAtFiles(false)
                .setInterpolateVariables(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .registerConverter(int.class, Arguments::count)
                .registerConverter(Integer.class, Arguments::count)
                .registerConverter(Duration.class, TimeSpan::parse);
    }

    public static int count(String text) {
        if (!text.strip().matches("0*[1-9][0-9]{0,8}")) {
            throw new TypeConversionException("'" + text + "' is not a count; give a whole number, 1 or more");
        }
        return Integer.parseInt(text.strip());
    }

    /** The cause, and where to find the right form. */
    public static String explain(ParameterException e) {
        return cause(e) + "; see '" + e.getCommandLine().getCommandSpec().qualifiedName() + " --help'";
    }

    private static String cause(ParameterException e) {
        if (e instanceof UnmatchedArgumentException stray && !stray.isUnknownOption()) {
            String word = "'" + stray.getUnmatched().get(0) + "'";
            Set<String> commands = e.getCommandLine().getSubcommands().keySet();
            return commands.isEmpty()
                    ? word + " is neither an option nor the value of one"
                    : word + " is not a command; write one of " + String.join(", ", commands);
        }
        return String.valueOf(e.getMessage());
    }
}
