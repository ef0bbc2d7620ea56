package org.gpulease.commands.view;

import java.util.ArrayList;
import java.util.List;
import org.gpulease.api.Text;

/** Lines for a terminal. Whatever text goes in, each comes out printable and at most 80 columns wide. */
public final class Sheet {
    static final int COLUMNS = 80;

    private final boolean coloured;
    private final List<String> lines = new ArrayList<>();

    public Sheet(boolean coloured) {
        this.coloured = coloured;
    }

    public List<String> lines() {
        return List.copyOf(lines);
    }

    public void fault(String text) {
        paragraph(0, text, Ink.RED);
    }

    void paragraph(int indent, String text, Ink ink) {
        for (String line : Fit.wrap(Text.printable(text), COLUMNS - indent)) {
            lines.add(" ".repeat(indent) + paint(line, ink));
        }
    }

    /** An empty line, but not at the top nor after another. */
    void gap() {
        if (!lines.isEmpty() && !lines.get(lines.size() - 1).isEmpty()) {
            lines.add("");
        }
    }

    /** For a {@link Table}, which has made the line fit. */
    void add(String line) {
        lines.add(line.stripTrailing());
    }

    String paint(String text, Ink ink) {
        return coloured ? ink.paint(text) : text;
    }
}
