package org.gpulease.commands;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * What the latest command lines were parsed into. Parsing costs more than all the rest of a grant, and the same few
 * lines come again and again.
 */
final class RecentParses {
    private static final int MOST_LINES = 64;
    private static final int LONGEST_LINE = 1024;

    private final Map<List<String>, UserCommand> actions = new LinkedHashMap<>(MOST_LINES, 1, true) {
        private static final long serialVersionUID = 1L;

        @Override
        protected boolean removeEldestEntry(Map.Entry<List<String>, UserCommand> eldest) {
            return size() > MOST_LINES;
        }
    };

    private final Function<List<String>, UserCommand> parser;

    RecentParses(Function<List<String>, UserCommand> parser) {
        this.parser = parser;
    }

    UserCommand of(List<String> arguments) {
        synchronized (actions) {
            UserCommand known = actions.get(arguments);
            if (known != null) {
                return known;
            }
        }
        UserCommand action = parser.apply(arguments);
        if (String.join(" ", arguments).length() <= LONGEST_LINE) {
            synchronized (actions) {
                actions.put(arguments, action);
            }
        }
        return action;
    }
}
