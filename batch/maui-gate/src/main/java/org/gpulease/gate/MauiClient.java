package org.gpulease.gate;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.gpulease.api.Failure;
import org.gpulease.batch.Programs;

/** Reaches Maui through its own commands. */
record MauiClient(Programs commands) implements Maui {
    /** sethold replaces all of a job's holds, so a batch hold beside a deferral is Maui's own. */
    private static final Pattern SETBACK =
            Pattern.compile("(?md)^job (\\S+) +has the following hold\\(s\\) in place: +(Batch +)?Defer *$");

    /** Maui copies the expression into 1,024 bytes, and a name takes up to 25. */
    private static final int NAMES_AT_ONCE = 36;

    @Override
    public Map<String, Setback> setbacks() {
        Map<String, Setback> setbacks = new LinkedHashMap<>();
        SETBACK.matcher(answer("diagnose", "-q"))
                .results()
                .forEach(line -> setbacks.put(
                        line.group(1), line.group(2) == null ? Setback.DEFERRED : Setback.DEFERRED_TOO_OFTEN));
        return setbacks;
    }

    @Override
    public void liftDeferrals(List<String> names) {
        release("-a", names);
    }

    @Override
    public void liftBatchHolds(List<String> names) {
        release("-b", names);
    }

    private void release(String kind, List<String> names) {
        for (List<String> some : Batches.of(names, NAMES_AT_ONCE)) {
            String any = String.join("|", some);
            answer("releasehold", kind, "^(" + any.replace("[", "\\[").replace("]", "\\]") + ")$");
        }
    }

    private String answer(String program, String... arguments) {
        Programs.Result result = commands.run(program, arguments);
        String all = result.out() + result.err();
        // These two are how Maui says that there are no such jobs.
        boolean none = all.contains("cannot evaluate blocked jobs") || all.contains("invalid job expression");
        if (all.contains("not authorized")) {
            throw failure("Maui refused " + program + "; add this user to ADMIN1 in maui.cfg");
        }
        if (!result.succeeded() && !none) {
            throw failure(program + " failed (" + result.complaint() + "); check that Maui runs and maui-bin is right");
        }
        return result.out();
    }

    private static Failure failure(String cause) {
        return new Failure("GPU jobs that Maui has deferred stay so, since " + cause);
    }
}
