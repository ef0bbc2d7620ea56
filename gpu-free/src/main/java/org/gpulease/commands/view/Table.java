package org.gpulease.commands.view;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.api.Text;

/** Columns as wide as their contents. The last takes the room that is left, and wraps. */
final class Table {
    /** However wide the others would be, the last column keeps this much. */
    private static final int LEAST_LAST = 22;

    record Column(String title, boolean right) {
        static Column text(String title) {
            return new Column(title, false);
        }

        static Column number(String title) {
            return new Column(title, true);
        }
    }

    record Cell(String text, Ink ink) {
        Cell {
            text = Text.printable(text);
        }
    }

    private final Sheet sheet;
    private final List<Column> columns;
    private final int[] widths;
    private final List<Runnable> writes = new ArrayList<>();

    Table(Sheet sheet, Column... columns) {
        this.sheet = sheet;
        this.columns = List.of(columns);
        this.widths = new int[columns.length - 1];
        row(Stream.of(columns)
                .map(column -> new Cell(column.title(), Ink.FAINT))
                .toArray());
    }

    /** Takes a {@link Cell}, or a value to show plain, for each column. */
    void row(Object... values) {
        List<Cell> cells = Stream.of(values)
                .map(value -> value instanceof Cell cell ? cell : new Cell(value.toString(), Ink.PLAIN))
                .toList();
        for (int at = 0; at < widths.length; at++) {
            widths[at] = Math.max(widths[at], Fit.width(cells.get(at).text()));
        }
        writes.add(() -> write(cells));
    }

    /** Text across the columns, beneath the last row and from its second column on. */
    void note(String text, Ink ink) {
        writes.add(() -> sheet.paragraph(widths[0] + 1, text, ink));
    }

    void heading(String text) {
        writes.add(() -> sheet.paragraph(0, text, Ink.BOLD));
    }

    void write() {
        while (indent() > Sheet.COLUMNS - LEAST_LAST) {
            int widest = 0;
            for (int at = 1; at < widths.length; at++) {
                widest = widths[at] > widths[widest] ? at : widest;
            }
            widths[widest]--;
        }
        writes.forEach(Runnable::run);
    }

    private int indent() {
        return IntStream.of(widths).sum() + widths.length;
    }

    private void write(List<Cell> cells) {
        var line = new StringBuilder();
        for (int at = 0; at < widths.length; at++) {
            String text = Fit.cut(cells.get(at).text(), widths[at]);
            String padding = " ".repeat(widths[at] - Fit.width(text));
            String painted = sheet.paint(text, cells.get(at).ink());
            line.append(columns.get(at).right() ? padding + painted : painted + padding)
                    .append(' ');
        }
        Cell last = cells.get(widths.length);
        String before = line.toString();
        for (String part : Fit.wrap(last.text(), Sheet.COLUMNS - indent())) {
            sheet.add(before + sheet.paint(part, last.ink()));
            before = " ".repeat(indent());
        }
    }
}
