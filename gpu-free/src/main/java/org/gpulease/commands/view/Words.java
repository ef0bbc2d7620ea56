package org.gpulease.commands.view;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Pattern;
import org.gpulease.api.NodeReport;

/** Short forms for table cells. */
final class Words {
    private static final int LONGEST_JOB_NAME = 48;
    private static final Pattern NEEDLESS = Pattern.compile("^(NVIDIA |Tesla |GeForce )+|[- ]\\d+GB\\b");

    private Words() {}

    /** Without the maker, and without the size, which has a column of its own. */
    static String model(String name) {
        return NEEDLESS.matcher(name).replaceAll("");
    }

    /** As in "45s", "12m", "3h05m" and "2d04h". */
    static String age(long seconds) {
        Duration age = Duration.ofSeconds(Math.max(0, seconds));
        if (age.toMinutes() == 0) {
            return age.toSeconds() + "s";
        } else if (age.toHours() == 0) {
            return age.toMinutes() + "m";
        }
        return age.toDays() == 0
                ? String.format(Locale.ROOT, "%dh%02dm", age.toHours(), age.toMinutesPart())
                : String.format(Locale.ROOT, "%dd%02dh", age.toDays(), age.toHoursPart());
    }

    /** As in "user1 12.head train" and "user1 bash (pid 4711)". */
    static String party(NodeReport.Party party) {
        if (party.job() == null) {
            return party.user() + " " + party.program() + " (pid " + party.pid() + ")";
        }
        String name = party.jobName();
        return party.user() + " " + party.job() + (name == null ? "" : " " + Fit.cut(name, LONGEST_JOB_NAME));
    }
}
