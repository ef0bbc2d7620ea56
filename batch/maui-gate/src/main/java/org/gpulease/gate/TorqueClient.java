package org.gpulease.gate;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpulease.batch.Programs;
import org.gpulease.torque.maui.PbsNode;
import org.gpulease.torque.maui.TorqueXml;

/** Reaches pbs_server through Torque's own commands. */
record TorqueClient(Programs commands) implements PbsServer {
    private static final Pattern QUEUE_COUNTS = Pattern.compile("(?md)^ *(state_count|next_job_number) = .*");
    private static final Pattern SCHEDULING = Pattern.compile("(?md)^ *scheduling = True");
    private static final String USER = System.getProperty("user.name");
    private static final Pattern TRUSTED =
            Pattern.compile("(?md)^ *(operators|managers) = (.*,)?" + Pattern.quote(USER) + "@");

    @Override
    public Summary summary() {
        String text = answer("qstat", "-B", "-f", "-1");
        return new Summary(
                QUEUE_COUNTS.matcher(text).results().map(MatchResult::group).collect(joining()),
                SCHEDULING.matcher(text).find(),
                USER.equals("root") || TRUSTED.matcher(text).find());
    }

    @Override
    public Set<String> waitingIds() {
        return answer("qselect", "-e", "-s", "QHW")
                .lines()
                .map(String::strip)
                .filter(QueuedJob::isSingle)
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    @Override
    public List<QueuedJob> waitingJobs() {
        return waiting(answer("qstat", "-x", "-t", "-e"));
    }

    @Override
    public List<QueuedJob> waitingJobs(Collection<String> ids) {
        // One job that has gone meanwhile fails the command, but the others are still printed.
        return waiting(commands.run("qstat", join(List.of("-x"), ids)).out());
    }

    private static List<QueuedJob> waiting(String xml) {
        return TorqueXml.read(xml, "Job", QueuedJob::of).stream()
                .filter(QueuedJob::waits)
                .toList();
    }

    @Override
    public ClusterNodes cluster() {
        return new ClusterNodes(TorqueXml.read(answer("pbsnodes", "-x"), "Node", PbsNode::of));
    }

    @Override
    public Optional<String> apply(JobChange change, List<String> ids) {
        Optional<String> complaint =
                change.alteration().isEmpty() ? Optional.empty() : change("qalter", change.alteration(), ids);
        if (complaint.isPresent() || change.hold() == JobChange.Hold.KEEP) {
            return complaint;
        }
        return change(change.hold() == JobChange.Hold.PLACE ? "qhold" : "qrls", List.of("-h", "o"), ids);
    }

    /** The exit status speaks only for the last job. */
    private Optional<String> change(String program, List<String> options, List<String> ids) {
        Programs.Result result = commands.run(program, join(options, ids));
        return result.succeeded() && result.err().isBlank() ? Optional.empty() : Optional.of(result.complaint());
    }

    /** Neither qalter nor a node's report starts a scheduling cycle. This does, though it changes no setting. */
    @Override
    public void wakeScheduler() {
        if (summary().wakesScheduler()) {
            answer("qmgr", "-c", "set server scheduling=true");
        }
    }

    private static List<String> join(List<String> options, Collection<String> ids) {
        return Stream.concat(options.stream(), ids.stream()).toList();
    }

    private String answer(String program, String... arguments) {
        return commands.run(program, arguments)
                .outOrFail(
                        "GPU jobs wait, since " + program + " failed",
                        "check that pbs_server and trqauthd run, that torque-bin is right and that this user is among the operators");
    }
}
