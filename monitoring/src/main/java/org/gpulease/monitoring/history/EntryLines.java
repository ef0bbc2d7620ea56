package org.gpulease.monitoring.history;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.gpulease.api.usage.Account;
import org.gpulease.api.usage.Use;

/** Entries as JSON Lines. They are read token by token, since a report may go through millions. */
final class EntryLines {
    private static final int VERSION = 1;
    private static final int LONGEST_LINE = 64 * 1024;
    private static final JsonFactory JSON_TEXT = new JsonFactory();

    private EntryLines() {}

    static byte[] write(List<Entry> entries) throws IOException {
        var bytes = new ByteArrayOutputStream();
        try (JsonGenerator json = JSON_TEXT.createGenerator(bytes).setRootValueSeparator(null)) {
            for (Entry entry : entries) {
                write(entry, json);
                json.writeRaw('\n');
            }
        }
        return bytes.toByteArray();
    }

    private static void write(Entry entry, JsonGenerator json) throws IOException {
        Account account = entry.account();
        Use use = entry.use();
        json.writeStartObject();
        json.writeNumberField("version", VERSION);
        json.writeNumberField("from", entry.from());
        json.writeNumberField("to", entry.to());
        json.writeNumberField("gpu", account.gpu());
        json.writeStringField("uuid", account.uuid());
        json.writeStringField("user", account.user());
        if (!account.job().isEmpty()) {
            json.writeStringField("job", account.job());
            json.writeStringField("jobName", account.jobName());
        }
        json.writeNumberField("leasedMs", Math.round(use.leasedSeconds() * 1000));
        json.writeNumberField("measuredMs", Math.round(use.measuredSeconds() * 1000));
        json.writeNumberField("usedMs", Math.round(use.usedSeconds() * 1000));
        if (use.peakMib() >= 0) {
            json.writeNumberField("peakMiB", use.peakMib());
        }
        if (use.joules() >= 0) {
            json.writeNumberField("joules", Math.round(use.joules()));
        }
        json.writeEndObject();
    }

    /** Reads at most this many bytes, and returns how many lines it had to skip: torn, damaged or of a later version. */
    static long read(InputStream in, long length, Consumer<Entry> entries) throws IOException {
        byte[] buffer = new byte[LONGEST_LINE];
        long skipped = 0;
        long left = length;
        int kept = 0;
        boolean overlong = false;
        int count;
        while ((count = in.readNBytes(buffer, kept, (int) Math.min(left, buffer.length - kept))) > 0) {
            left -= count;
            int end = kept + count;
            int start = overlong ? lineEnd(buffer, 0, end) : 0;
            int whole = end;
            while (whole > start && buffer[whole - 1] != '\n') {
                whole--;
            }
            skipped += readLines(buffer, start, whole, entries);
            kept = end - whole;
            if (kept == buffer.length) {
                skipped++;
                kept = 0;
            }
            overlong = kept == 0 && buffer[end - 1] != '\n';
            System.arraycopy(buffer, whole, buffer, 0, kept);
        }
        return skipped + readLines(buffer, 0, kept, entries);
    }

    /** A parser for each line would double the time, so that is only for finding the damaged ones. */
    private static int readLines(byte[] bytes, int start, int end, Consumer<Entry> entries) {
        if (readAllOrNone(bytes, start, end, entries)) {
            return 0;
        }
        int skipped = 0;
        for (int line = start; line < end; line = lineEnd(bytes, line, end)) {
            skipped += readAllOrNone(bytes, line, lineEnd(bytes, line, end), entries) ? 0 : 1;
        }
        return skipped;
    }

    private static int lineEnd(byte[] bytes, int start, int end) {
        for (int at = start; at < end; at++) {
            if (bytes[at] == '\n') {
                return at + 1;
            }
        }
        return end;
    }

    private static boolean readAllOrNone(byte[] bytes, int start, int end, Consumer<Entry> entries) {
        List<Entry> read = new ArrayList<>();
        try (JsonParser json = JSON_TEXT.createParser(bytes, start, end - start)) {
            while (json.nextToken() != null) {
                Optional<Entry> entry = parse(json);
                if (entry.isEmpty()) {
                    return false;
                }
                read.add(entry.get());
            }
        } catch (IOException damaged) {
            return false;
        }
        read.forEach(entries);
        return true;
    }

    private static Optional<Entry> parse(JsonParser json) throws IOException {
        int version = 0;
        int gpu = -1;
        long from = -1;
        long to = -1;
        long leased = -1;
        long measured = 0;
        long used = 0;
        long peak = Use.UNKNOWN;
        long joules = Use.UNKNOWN;
        String uuid = "";
        String user = "";
        String job = "";
        String jobName = "";
        for (String field = json.nextFieldName(); field != null; field = json.nextFieldName()) {
            json.nextToken();
            switch (field) {
                case "version" -> version = json.getIntValue();
                case "from" -> from = json.getLongValue();
                case "to" -> to = json.getLongValue();
                case "gpu" -> gpu = json.getIntValue();
                case "uuid" -> uuid = json.getValueAsString("");
                case "user" -> user = json.getValueAsString("");
                case "job" -> job = json.getValueAsString("");
                case "jobName" -> jobName = json.getValueAsString("");
                case "leasedMs" -> leased = json.getLongValue();
                case "measuredMs" -> measured = json.getLongValue();
                case "usedMs" -> used = json.getLongValue();
                case "peakMiB" -> peak = json.getLongValue();
                case "joules" -> joules = json.getLongValue();
                default -> {}
            }
            json.skipChildren();
        }
        boolean whole = json.currentToken() == JsonToken.END_OBJECT;
        boolean named = gpu >= 0 && !uuid.isEmpty() && !user.isEmpty();
        boolean addsUp = 0 <= from && from < to && 0 <= used && used <= measured && measured <= leased;
        return whole && version == VERSION && named && addsUp
                ? Optional.of(new Entry(
                        from,
                        to,
                        new Account(gpu, uuid, user, job, jobName),
                        new Use(leased / 1000.0, measured / 1000.0, used / 1000.0, peak, (double) joules)))
                : Optional.empty();
    }
}
