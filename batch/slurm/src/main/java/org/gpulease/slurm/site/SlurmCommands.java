package org.gpulease.slurm.site;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.api.Failure;
import org.gpulease.batch.Programs;
import org.gpulease.batch.doctor.Member;

/** Asks Slurm's controller through its commands. Every call blocks, and throws a {@link Failure} without an answer. */
public record SlurmCommands(Optional<Path> bin, Path conf) {
    /** How the reason of a drain of ours begins. */
    public static final String OUR_REASON = "gpulease: ";

    private static final Duration DEADLINE = Duration.ofSeconds(5);
    private static final Pattern STATE = Pattern.compile("(?md)^\\s*State=(\\S+)");
    private static final Pattern REASON = Pattern.compile("(?md)^\\s*Reason=(.*?)(?: \\[[^\\[]*\\])?$");

    /** A state as in {@code IDLE+DRAIN}, and the reason for it. */
    public record NodeState(String state, String reason) {
        public boolean has(String flag) {
            return state.contains(flag);
        }

        public boolean isDrainedByUs() {
            return has("DRAIN") && reason.startsWith(OUR_REASON);
        }
    }

    public NodeState node(String name) {
        String text = run("scontrol", "show", "node", name);
        Matcher state = STATE.matcher(text);
        Matcher reason = REASON.matcher(text);
        if (!state.find()) {
            throw new Failure("Slurm has no node named " + name + "; set node-name to this node's name in 'sinfo -N'");
        }
        return new NodeState(state.group(1), reason.find() ? reason.group(1) : "");
    }

    public void drain(String node, String reason) {
        run("scontrol", "update", "NodeName=" + node, "State=DRAIN", "Reason=" + reason);
    }

    /** Unlike RESUME, this leaves a node that is down as it is. */
    public void undrain(String node) {
        run("scontrol", "update", "NodeName=" + node, "State=UNDRAIN");
    }

    public JobDetails job(String id) {
        return JobDetails.parse(id, run("scontrol", "--details", "show", "job", id));
    }

    /** Empty unless the job is running. For the id of an array, squeue lists all of its tasks. */
    public Optional<String> commentIfRunning(String id) {
        return run("squeue", "--all", "--noheader", "--jobs=" + id, "--states=RUNNING", "--format=%A %k")
                .lines()
                .filter(line -> line.startsWith(id + " "))
                .map(line -> line.substring(id.length() + 1))
                .findFirst();
    }

    /** The ids of the node's jobs that are in these states. */
    public List<String> jobsOn(String node, String states) {
        return run("squeue", "--all", "--noheader", "--nodelist=" + node, "--states=" + states, "--format=%A")
                .lines()
                .map(String::strip)
                .filter(id -> id.matches("[0-9]+"))
                .toList();
    }

    public List<Member> nodes() {
        return run("sinfo", "--all", "--noheader", "--Node", "--format=%N %t %G")
                .lines()
                .map(line -> line.strip().split(" +", 3))
                .filter(fields -> fields.length == 3)
                .map(fields -> new Member(
                        SlurmConf.SYSTEM,
                        fields[0],
                        !fields[1].matches("(down|unk|futr).*|.*[*~]"),
                        NodeGres.countIn(fields[2]) > 0))
                .distinct()
                .toList();
    }

    private String run(String program, String... arguments) {
        // An admin's SQUEUE_ and SINFO_ variables would filter the lists.
        Programs.Result result = new Programs(bin, DEADLINE)
                .withOnly("SLURM_CONF", conf.toString())
                .run(program, arguments);
        // scontrol has some of its complaints on stdout.
        return new Programs.Result(result.status(), result.out(), result.err().isBlank() ? result.out() : result.err())
                .outOrFail(program + " failed", "check 'scontrol ping', and the settings slurm-conf and slurm-bin");
    }
}
