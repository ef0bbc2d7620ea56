package org.gpulease.api.config;

import java.util.Set;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** A command line that could not be parsed, in words for whoever typed it. */
public final class Mistake {
    private Mistake() {}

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
