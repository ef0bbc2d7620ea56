package org.gpulease.lease.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.regex.Pattern;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;

/**
 * One run of a job: a requeue reuses the id. It is stored, and sent to peers, in this form.
 *
 * @param motherSuperior the job's first host, which runs its hooks and its script
 * @param session the prologue's parent process there
 */
public record JobRun(
        String system,
        String id,
        String name,
        String user,
        List<HostSlots> hosts,
        String motherSuperior,
        String gpuFile,
        String jobFile,
        String session) {
    private static final Pattern ID = Pattern.compile("[0-9A-Za-z][0-9A-Za-z._\\[\\]-]{0,127}");

    /** A host, and how many of its processors the job has. */
    public record HostSlots(String name, int slots) {}

    public JobRun {
        // The first release stored and sent neither.
        system = requireNonNullElse(system, "Torque");
        name = requireNonNullElse(name, "");
        requireNonNull(user);
        hosts = List.copyOf(hosts);
        session = ProcessId.parse(session).toString();
        if (!isId(id)
                || gpuFile.contains("\0")
                || jobFile.contains("\0")
                || !List.copyOf(hosts.stream().map(HostSlots::name).toList()).contains(motherSuperior)) {
            throw new IllegalArgumentException("its job has a bad id, path or first host");
        }
    }

    /** Whether the text is safe to name a file with. */
    public static boolean isId(String text) {
        return ID.matcher(text).matches();
    }

    public ProcessId parent() {
        return ProcessId.parse(session);
    }

    public Owner.Job owner() {
        return new Owner.Job(id, name);
    }

    public boolean sameAs(JobRun other) {
        return id.equals(other.id) && motherSuperior.equals(other.motherSuperior) && session.equals(other.session);
    }
}
