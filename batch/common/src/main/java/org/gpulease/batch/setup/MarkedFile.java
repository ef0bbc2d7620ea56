package org.gpulease.batch.setup;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.batch.Disk;
import org.gpulease.batch.doctor.Finding;

/**
 * A site's configuration file in which set-up has lines of its own. Those are marked, and so are the site's lines that
 * it has turned off, so both can be put back whatever else has been edited since.
 */
public record MarkedFile(Path path, Journal journal) {
    public static final String OURS = " # gpulease setup";
    public static final String TURNED_OFF = "#gpulease setup# ";

    private static final Pattern OUR_LINE = Pattern.compile("(?md)^.*" + OURS + "[ \\t\\r]*(\\n|\\z)");
    private static final Pattern OUR_PREFIX = Pattern.compile("(?md)^" + TURNED_OFF);
    private static final Pattern LINE = Pattern.compile("(?md)^.+");

    public String text() throws IOException {
        return Disk.read(path);
    }

    public boolean hasOurLines() throws IOException {
        return OUR_LINE.matcher(text()).find();
    }

    /** The text as it would be had set-up never run. */
    public String siteText() throws IOException {
        String text = text();
        String site = OUR_PREFIX.matcher(OUR_LINE.matcher(text).replaceAll("")).replaceAll("");
        boolean endsWithOurs = text.endsWith(OURS + "\n");
        return journal.has("unterminated." + path) && endsWithOurs && site.endsWith("\n")
                ? site.substring(0, site.length() - 1)
                : site;
    }

    /** The site's text, with the lines that clash commented out, and ours at the end, since the last line wins. */
    public String with(List<String> lines, Predicate<String> clashes) throws IOException {
        String site = LINE.matcher(siteText())
                .replaceAll(line ->
                        Matcher.quoteReplacement((clashes.test(line.group()) ? TURNED_OFF : "") + line.group()));
        return appended(site, lines);
    }

    public static String appended(String text, List<String> lines) {
        return text
                + (lines.isEmpty() || isTerminated(text) ? "" : "\n")
                + lines.stream().map(line -> line + OURS + "\n").collect(joining());
    }

    private static boolean isTerminated(String text) {
        return text.isEmpty() || text.endsWith("\n");
    }

    public void write(String text) throws IOException {
        if (!Files.exists(path)) {
            journal.note("missing." + path);
        } else if (!isTerminated(text())) {
            journal.note("unterminated." + path);
        }
        if (!text.equals(text())) {
            Disk.edit(path, text);
        }
    }

    /** Adds the step that makes this the text, unless it is already. */
    public void planEdit(SetupPlan plan, String summary, String text) throws IOException {
        if (!text.equals(text())) {
            plan.add(summary, path, text(), text, () -> write(text));
        }
    }

    /** Adds the steps that give the site its text back. */
    public void planRestoring(SetupPlan plan) throws IOException {
        planEdit(plan, "take gpulease's lines out of " + path, siteText());
        plan.quietly(this::tidy);
    }

    /** How an admin gives the site its text back, once the journal is gone. */
    public String restoringCommand() {
        return "sed -i --follow-symlinks -e '/%s[[:space:]]*$/d' -e 's/^%s//' %s"
                .formatted(OURS, TURNED_OFF, Finding.word(path));
    }

    /** Deletes the file if it was made for lines that are gone. */
    public void tidy() throws IOException {
        Disk.dropDraft(Files.exists(path) ? path.toRealPath() : path);
        if (journal.has("missing." + path) && text().isEmpty()) {
            Files.deleteIfExists(path);
        }
    }
}
