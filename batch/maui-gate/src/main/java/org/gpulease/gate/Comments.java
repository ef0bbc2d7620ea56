package org.gpulease.gate;

import java.util.regex.Pattern;
import org.gpulease.api.Text;
import org.gpulease.torque.request.GpuRequest;
import org.gpulease.torque.request.Submission;

/** What the gate says in a job's comment. The comment is also its only record of which holds are its own. */
final class Comments {
    private static final String OURS = "gpulease-gate: ";
    private static final String HELD = OURS + "held: ";
    private static final Pattern UNSAFE = Pattern.compile("[^ -~]|\"");
    private static final int MOST_QUOTED = 200;

    static final String NO_GPUS = OURS + "no longer asks for GPUs";

    private Comments() {}

    /** It stays on the job once that runs, so it is worded to stay true. */
    static String waiting(GpuRequest request, Submission original) {
        return asked(request, original) + "; Maui starts it when its turn comes and that many GPUs are free";
    }

    static String outOfService(GpuRequest request, Submission original) {
        return asked(request, original)
                + "; waits for nodes or GPUs to return to service (pbsnodes -l lists nodes that are out, and gpulease"
                + " status on a node its GPUs)";
    }

    private static String asked(GpuRequest request, Submission original) {
        String nodes = original.nodes().orElse("1");
        return plain(OURS + "asked for nodes=" + nodes.substring(0, Math.min(nodes.length(), MOST_QUOTED))
                + (request.perHost() > 0 ? " with " + Text.gpus(request.perHost()) + " on each" : ""));
    }

    static String held(String reason) {
        return plain(HELD + reason);
    }

    static boolean saysHeld(String comment) {
        return comment.startsWith(HELD);
    }

    /** What an admin or a node's prologue wrote is left standing. */
    static boolean mayReplace(String comment) {
        return comment.isEmpty() || comment.startsWith(OURS);
    }

    /** Text that qalter takes between double quotes, and that comes back from qstat the same in any locale. */
    private static String plain(String text) {
        return UNSAFE.matcher(text).replaceAll("?");
    }
}
