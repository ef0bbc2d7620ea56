package org.gpulease.commands;

import java.util.function.Consumer;
import org.gpulease.api.Caller;
import org.gpulease.api.Failure;
import org.gpulease.api.Json;
import org.gpulease.api.Outcome;
import org.gpulease.commands.view.Sheet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How status and nodes show what they found. */
final class ViewOptions {
    private static final int WATCH_SECONDS = 2;
    private static final String CLEAR_SCREEN = "\033[H\033[J";
    private static final String CLEAR_LINE = "\033[2K";
    /** Unlike a line feed, it does not scroll: too tall a view keeps its top and its last line. */
    private static final String NEXT_LINE = "\r\033[B";

    @Option(names = "--json", description = "Prints JSON.")
    boolean json;

    @Option(names = "--watch", description = "Shows it again every " + WATCH_SECONDS + " seconds, until interrupted.")
    boolean watch;

    /** @param fault fails the command once the rest is shown, unless it watches */
    Outcome show(Caller caller, Record report, Consumer<Sheet> view, @Nullable String fault) {
        boolean terminal = caller.isTerminal(1);
        if (json) {
            caller.print(Json.pretty(report));
        } else {
            var sheet =
                    new Sheet(terminal && caller.variable("NO_COLOR").orElse("").isEmpty());
            view.accept(sheet);
            if (watch && fault != null) {
                sheet.fault(fault);
            }
            caller.print(
                    watch && terminal
                            ? CLEAR_SCREEN + CLEAR_LINE + String.join(NEXT_LINE + CLEAR_LINE, sheet.lines()) + NEXT_LINE
                            : String.join("\n", sheet.lines()) + (watch ? "\n\n" : "\n"));
        }
        if (watch) {
            return new Outcome.Again(WATCH_SECONDS);
        } else if (fault != null) {
            throw new Failure(fault);
        }
        return Outcome.SUCCESS;
    }
}
