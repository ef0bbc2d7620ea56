package org.gpulease.torque.doctor;

import static java.util.stream.Collectors.joining;
import static org.gpulease.batch.doctor.Finding.word;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.batch.Programs;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.batch.setup.SystemService;
import org.gpulease.torque.site.TorqueHost;

/**
 * The gate, and its rights with pbs_server and Maui.
 *
 * @param running the gate's process
 */
record GateCheck(Optional<ProcessHandle> running) {
    private static final Pattern ADMINS = Pattern.compile("(?md)^ADMIN[12] +(.*)");

    static GateCheck find() {
        return new GateCheck(SystemService.runningGate());
    }

    private String user() {
        return running.flatMap(process -> process.info().user()).orElse(TorqueHost.GATE_USER);
    }

    /** Anyone can start a gate, and should not get rights by that alone. */
    private String ifMeant() {
        return user().equals(TorqueHost.GATE_USER) ? "" : "only if " + user() + " is meant to run the gate: ";
    }

    List<Finding> process() {
        return List.of(running.map(gate -> Finding.ok("the gate runs as %s (pid %d)".formatted(user(), gate.pid())))
                .orElse(Finding.fail(
                        "the gate is not running, so GPU jobs wait", "systemctl enable --now gpulease-gate")));
    }

    /** Root on the server's host needs no entry. */
    List<Finding> torqueRights(ServerView server, String head) {
        return List.of(
                user().equals("root") || server.operators().include(user(), head)
                        ? Finding.ok("the gate's user may alter jobs")
                        : Finding.fail(
                                user() + "@" + head + " is no operator, so the gate cannot rewrite GPU jobs",
                                ifMeant() + ServerCheck.addOperator(user(), head)));
    }

    /** Asks the running Maui, which may not have read its file since that changed. */
    List<Finding> mauiRights(Programs maui) {
        Programs.Result shown = maui.run("showconfig");
        if (!shown.succeeded()) {
            return List.of(Finding.fail(
                    "Maui cannot be asked (" + shown.complaint().replace(';', ',') + ")",
                    "systemctl restart maui  # set maui-bin if showconfig was not found"));
        }
        List<List<String>> levels = ADMINS.matcher(shown.out())
                .results()
                .map(line -> List.of(line.group(1).strip().split(" +", -1)))
                .toList();
        if (levels.stream().anyMatch(admins -> admins.contains(user()))) {
            return List.of(Finding.ok("Maui answers, and lets the gate lift deferrals"));
        }
        String admins = Stream.concat(levels.stream().limit(1).flatMap(List::stream), Stream.of(user()))
                .map(Finding::word)
                .collect(joining(" "));
        return List.of(Finding.fail(
                user() + " is no admin of Maui's, so the gate cannot lift the deferral of GPU jobs",
                ifMeant() + "changeparam ADMIN1 " + admins + "  # and add " + word(user()) + " to ADMIN1 in maui.cfg"));
    }
}
