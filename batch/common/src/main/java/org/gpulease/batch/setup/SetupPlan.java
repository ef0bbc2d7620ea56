package org.gpulease.batch.setup;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.gpulease.api.FileWork;
import org.gpulease.api.Text;
import org.gpulease.batch.Disk;

/** What a run is going to do, worked out before anything is done, and what the admin should know of it. */
public final class SetupPlan {

    /** One whose summary is "" is bookkeeping, which is neither shown nor a reason to run. */
    private record PlannedChange(String summary, List<String> diff, FileWork work) {}

    private final List<PlannedChange> steps = new ArrayList<>();
    private final Set<String> advice = new LinkedHashSet<>();

    public void add(String summary, FileWork work) {
        steps.add(new PlannedChange(summary, List.of(), work));
    }

    /** Adds work that turns a file's text from one into another. */
    public void add(String summary, Path file, String before, String after, FileWork work) {
        List<String> removed = new ArrayList<>(before.lines().toList());
        List<String> added = new ArrayList<>(after.lines().toList());
        after.lines().forEach(removed::remove);
        before.lines().forEach(added::remove);
        List<String> diff = new ArrayList<>(List.of("--- " + file, "+++ " + file));
        removed.forEach(line -> diff.add("-" + line));
        added.forEach(line -> diff.add("+" + line));
        steps.add(new PlannedChange(summary, diff, work));
    }

    /** Adds the step that makes the file this text, unless it is already. */
    public void write(String summary, Path file, String text) throws IOException {
        if (!text.equals(Disk.read(file))) {
            add(summary, file, Disk.read(file), text, () -> Disk.create(file, text, "rw-r--r--"));
        }
    }

    public void quietly(FileWork work) {
        add("", work);
    }

    /** Bookkeeping that comes before all steps so far. */
    public void prepend(FileWork work) {
        steps.add(0, new PlannedChange("", List.of(), work));
    }

    public void append(SetupPlan later) {
        steps.addAll(later.steps);
        advice.addAll(later.advice);
    }

    /** Something to be said at the end. Work may add to it. */
    public void advise(String text) {
        advice.add(text);
    }

    public boolean isEmpty() {
        return steps.stream().allMatch(step -> step.summary().isEmpty());
    }

    public void show() {
        for (PlannedChange step : steps) {
            announce(step);
            step.diff().forEach(line -> say("    " + line.replace('\t', ' ')));
        }
    }

    public void carryOut() throws IOException {
        for (PlannedChange step : steps) {
            announce(step);
            step.work().run();
        }
    }

    private static void announce(PlannedChange step) {
        if (!step.summary().isEmpty()) {
            say("* " + step.summary());
        }
    }

    public void showAdvice() {
        advice.forEach(text -> say("Note: " + text));
    }

    public static void say(String line) {
        System.out.println(Text.printable(line));
    }
}
