package org.gpulease.commands.view;

import java.util.ArrayList;
import java.util.List;

/** Makes text fit a number of terminal columns. */
final class Fit {
    /** No character before this one is wide. Taking all later ones for wide can only make a line too short. */
    private static final int FIRST_WIDE = 0x1100;

    private static final String GAP = "..";

    private Fit() {}

    static int width(String text) {
        int width = 0;
        for (int at = 0; at < text.length(); at += Character.charCount(text.codePointAt(at))) {
            width += width(text.codePointAt(at));
        }
        return width;
    }

    private static int width(int codePoint) {
        return codePoint < FIRST_WIDE ? 1 : 2;
    }

    /** Leaves out the middle, since names in a series differ at their ends. */
    static String cut(String text, int columns) {
        if (width(text) <= columns) {
            return text;
        }
        int tail = (columns - GAP.length()) / 2;
        String end = start(new StringBuilder(text).reverse().toString(), tail);
        return start(text, columns - GAP.length() - tail) + GAP + new StringBuilder(end).reverse();
    }

    /** Breaks at spaces, and within a word only if that is longer than a line. Gives at least one line. */
    static List<String> wrap(String text, int columns) {
        List<String> lines = new ArrayList<>();
        String rest = text.strip();
        while (width(rest) > columns) {
            int most = start(rest, columns).length();
            int space = rest.lastIndexOf(' ', most);
            int end = space > 0 ? space : most;
            lines.add(rest.substring(0, end).stripTrailing());
            rest = rest.substring(end).stripLeading();
        }
        lines.add(rest);
        return lines;
    }

    private static String start(String text, int columns) {
        int end = 0;
        for (int used = 0; end < text.length(); end += Character.charCount(text.codePointAt(end))) {
            used += width(text.codePointAt(end));
            if (used > columns) {
                break;
            }
        }
        return text.substring(0, end);
    }
}
