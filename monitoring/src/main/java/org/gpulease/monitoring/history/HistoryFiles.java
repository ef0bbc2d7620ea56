package org.gpulease.monitoring.history;

import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.batch.Disk;

/**
 * The history on disk. Closed entries are appended to a file named for their day in UTC, and the oldest files go when
 * all are too large. The entries that are still growing have a file that is replaced whole. For one thread.
 */
record HistoryFiles(Path dir, long mostBytes) {
    /** A day goes on in a further file past this share of the limit, so that no deletion takes much more. */
    private static final int FILES_AT_LEAST = 16;

    private static final Pattern NAME = Pattern.compile("(\\d{4}-\\d\\d-\\d\\d)(?:\\.(\\d{1,9}))?\\.jsonl");

    /** A file, as far as it was written when it was listed. Any thread may read it. */
    record Segment(Path file, LocalDate day, int number, long length) {
        boolean overlaps(long start, long end) {
            return !day.isBefore(dayOf(start)) && !day.isAfter(dayOf(end));
        }

        /** Returns how many lines had to be skipped. */
        long read(Consumer<Entry> entries) throws IOException {
            return HistoryFiles.read(file, length, entries);
        }
    }

    /** Newest first. */
    List<Segment> parts() throws IOException {
        List<Segment> parts = new ArrayList<>();
        for (Path file : Files.isDirectory(dir) ? Disk.list(dir) : List.<Path>of()) {
            Matcher name = NAME.matcher(file.getFileName().toString());
            try {
                if (name.matches()) {
                    int number = name.group(2) == null ? 0 : Integer.parseInt(name.group(2));
                    parts.add(new Segment(file, LocalDate.parse(name.group(1)), number, Files.size(file)));
                }
            } catch (DateTimeParseException | NoSuchFileException notOursOrGone) {
                // It is no part of the history.
            }
        }
        parts.sort(Comparator.comparing(Segment::day)
                .thenComparing(Segment::number)
                .reversed());
        return parts;
    }

    /** Takes from the list what it has stored, so that a second try after a failure repeats nothing. */
    void append(List<Entry> entries) throws IOException {
        Files.createDirectories(dir);
        while (!entries.isEmpty()) {
            LocalDate day = dayOf(entries.get(0).from());
            List<Entry> batch = entries.stream()
                    .takeWhile(entry -> dayOf(entry.from()).equals(day))
                    .limit(1000)
                    .toList();
            append(fileFor(day), EntryLines.write(batch));
            entries.subList(0, batch.size()).clear();
            prune();
        }
    }

    private Path fileFor(LocalDate day) throws IOException {
        return parts().stream()
                .filter(part -> part.day().equals(day))
                .findFirst()
                .map(last -> last.length() < mostBytes / FILES_AT_LEAST
                        ? last.file()
                        : dir.resolve(day + "." + (last.number() + 1) + ".jsonl"))
                .orElse(dir.resolve(day + ".jsonl"));
    }

    private static void append(Path file, byte[] lines) throws IOException {
        try (var out = new RandomAccessFile(file.toFile(), "rw")) {
            long length = out.length();
            try {
                // A line that a crash has torn must not take the next one with it.
                out.seek(Math.max(0, length - 1));
                if (length > 0 && out.read() != '\n') {
                    out.write('\n');
                }
                out.write(lines);
                out.getFD().sync();
            } catch (IOException e) {
                out.setLength(length);
                throw e;
            }
        }
    }

    private void prune() throws IOException {
        long bytes = 0;
        for (Segment part : parts()) {
            bytes += part.length();
            if (bytes > mostBytes) {
                Files.deleteIfExists(part.file());
            }
        }
    }

    void saveOpen(List<Entry> entries) throws IOException {
        Path draft = Files.write(Files.createDirectories(dir).resolve(".draft"), EntryLines.write(entries));
        Files.move(draft, openFile(), StandardCopyOption.ATOMIC_MOVE);
    }

    List<Entry> loadOpen() throws IOException {
        List<Entry> entries = new ArrayList<>();
        read(openFile(), Long.MAX_VALUE, entries::add);
        return entries;
    }

    private Path openFile() {
        return dir.resolve("open.jsonl");
    }

    private static long read(Path file, long length, Consumer<Entry> entries) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return EntryLines.read(in, length, entries);
        } catch (NoSuchFileException absent) {
            return 0;
        }
    }

    private static LocalDate dayOf(long time) {
        return LocalDate.ofInstant(Instant.ofEpochMilli(time), ZoneOffset.UTC);
    }
}
