package org.gpulease.server.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.FileWork;
import org.gpulease.api.Jobs;
import org.gpulease.api.Json;
import org.gpulease.api.KeptFiles;
import org.gpulease.api.Text;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Disk;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.lease.Event;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.job.JobRun;
import org.gpulease.node.fence.DeviceFence;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.session.Node;
import org.gpulease.server.ssh.LoginHook;
import org.gpulease.server.store.AtomicFile;
import org.gpulease.server.store.RunDir;
import org.gpulease.server.threads.Threads;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps each job's processes from opening other GPUs' device files. A job has one fence on a host, which allows its share
 * and what its processes have leased from the node. The fence has a cgroup beneath each one that its processes came from,
 * all with the same rules. A cgroup that a scheduler made for the job's tasks becomes part of the fence itself, since Slurm
 * would neither find processes beneath it nor remove it. Any thread may call; one thread of its own changes the cgroups.
 */
public final class Fences implements Conductor.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Fences.class);

    /** Stands for the job of a fence that has none. No job has this id. */
    private static final String NO_JOB = "_";

    /**
     * Whose a fence is.
     *
     * @param user "" for a fence that release 0.2.0 made
     * @param jobId empty for the user's fence with no GPU
     */
    public record Member(String user, Optional<String> jobId) {
        boolean isOf(JobRun run) {
            return jobId.equals(Optional.of(run.id())) && (user.isEmpty() || user.equals(run.user()));
        }
    }

    /**
     * One cgroup, in the form in which it is stored, so that a later daemon can change and remove it.
     *
     * @param leases the ids of those that widen the fence. Release 0.2.0 stored neither these nor the user
     * @param constrained whether it is a scheduler's, with that scheduler's own rules
     */
    public record StoredFence(
            int version,
            String job,
            String cgroup,
            @Nullable String user,
            @Nullable List<String> leases,
            boolean constrained) {
        public StoredFence {
            requireNonNull(job);
            cgroup = Path.of(cgroup).toString();
        }

        Member member() {
            return new Member(requireNonNullElse(user, ""), Optional.of(job).filter(id -> !id.equals(NO_JOB)));
        }
    }

    private final Node node;
    private final Path dir;
    private final Optional<DeviceFence.Hierarchy> hierarchy = DeviceFence.Hierarchy.mounted();
    private final FenceTrial trial;
    private final Executor thread = Threads.serial("fences");
    private final Map<DeviceFence, Member> cgroups = new ConcurrentHashMap<>();

    private final FenceRoll roll = new FenceRoll();

    /** Those of the cgroups whose rules are a scheduler's. */
    private final Set<DeviceFence> constrained = ConcurrentHashMap.newKeySet();

    private final AllowedGpus allowed;
    private final CompletableFuture<Void> minorsKnown;

    /** Recovers the stored fences, given the leases that the table has recovered. */
    Fences(Node node, RunDir runDir, JobFiles files, List<Lease> leases) throws IOException {
        this.node = node;
        allowed = new AllowedGpus(files, leases);
        dir = runDir.fences();
        trial = new FenceTrial(node.settings(), hierarchy);
        for (Path file : Disk.list(dir)) {
            try {
                StoredFence stored = Json.read(StoredFence.class, Files.readString(file));
                var fence = new DeviceFence(Path.of(stored.cgroup()));
                cgroups.put(fence, stored.member());
                if (stored.constrained()) {
                    constrained.add(fence);
                }
                for (Lease lease : leases) {
                    if (stored.leases() != null && stored.leases().contains(lease.id())) {
                        allowed.widen(stored.member(), lease);
                    }
                }
            } catch (IOException e) {
                LOG.warn("cannot read {} ({}); remove that fence's cgroup by hand", file, Text.cause(e));
            }
        }
        // The last daemon may have died between making a cgroup and giving it its rules.
        removeEmpty();
        node.conductor().listen(this);
        minorsKnown = node.gpus().thenAcceptAsync(this::catchUp, thread);
        Threads.inBackground(minorsKnown);
    }

    /** Narrows the fences whose leases ended before this was listening. */
    private void catchUp(List<GpuStatus> gpus) {
        gpus.forEach(status -> allowed.learn(status.gpu()));
        Set<String> held = gpus.stream()
                .flatMap(status -> status.leases().stream())
                .map(Lease::id)
                .collect(toSet());
        allowed.wideningLeases().stream()
                .filter(id -> !gpus.isEmpty() && !held.contains(id))
                .forEach(this::narrow);
        problem(false);
    }

    @Override
    public void observed(GpuStatus status) {
        if (allowed.learn(status.gpu())) {
            thread.execute(() -> problem(false));
        }
    }

    @Override
    public void ended(Lease lease) {
        if (allowed.wideningLeases().contains(lease.id())) {
            thread.execute(() -> narrow(lease.id()));
        }
    }

    /** Why this host cannot fence a job of one host, or of several: cause and remedy. May block. */
    public Optional<String> problem(boolean severalHosts) {
        return trial.problem(allowed.knownMinors()).or(() -> severalHosts ? sshProblem() : Optional.empty());
    }

    private static Optional<String> sshProblem() {
        return LoginHook.obstacle().map(Finding::message);
    }

    boolean canFence(JobRun run) {
        return problem(run.hosts().size() > 1).isEmpty();
    }

    /** Whose fence the process is in. */
    public Optional<Member> memberOf(int pid) {
        return cgroups.isEmpty()
                ? Optional.empty()
                : cgroupOf(pid).stream()
                        .flatMap(cgroup -> Stream.iterate(cgroup, Objects::nonNull, Path::getParent))
                        .flatMap(cgroup -> Stream.ofNullable(cgroups.get(new DeviceFence(cgroup))))
                        .findFirst();
    }

    private Optional<Path> cgroupOf(int pid) {
        return hierarchy.flatMap(tree -> tree.cgroupOf(pid));
    }

    /**
     * Puts the process in a fence, unless it is in one already or its job is not to be fenced here. Whether the process
     * belongs there is for the caller to know.
     *
     * @return whether it is in that fence afterwards
     */
    public CompletableFuture<Boolean> enclose(ProcessId process, Member member) {
        return enclose(process, member, Optional.empty());
    }

    CompletableFuture<Boolean> enclose(Jobs.StartingTask task, Member member) {
        return enclose(task.process(), member, Optional.of(task));
    }

    private CompletableFuture<Boolean> enclose(ProcessId process, Member member, Optional<Jobs.StartingTask> task) {
        return (allowed.gpusOf(member).isEmpty() ? Threads.done() : minorsKnown)
                .thenApplyAsync(
                        known -> memberOf(process.pid())
                                .map(member::equals)
                                .orElseGet(() -> join(process, member, task)),
                        thread);
    }

    private boolean join(ProcessId process, Member member, Optional<Jobs.StartingTask> task) {
        boolean isFenced = allowed.recordOf(member)
                .map(record -> record.fenced() && member.isOf(record.run()))
                .orElseGet(() ->
                        (member.jobId().isEmpty() || node.settings().unrequestedJobs != Settings.UnrequestedJobs.LEAVE)
                                && problem(false).isEmpty());
        Optional<Path> from = cgroupOf(process.pid());
        if (!isFenced || from.isEmpty() || new ProcSnapshot().find(process).isEmpty()) {
            return false;
        }
        boolean inPlace = task.filter(starting ->
                        starting.ownCgroups().matcher(from.get().toString()).matches())
                .isPresent();
        DeviceFence fence = inPlace
                ? new DeviceFence(from.get())
                : DeviceFence.beneath(from.get(), member.jobId().orElse(NO_JOB) + "-" + member.user());
        if (inPlace && task.get().constrained()) {
            constrained.add(fence);
        }
        FileWork.attempt("fence this job's GPUs, so it runs without; tell the admin", () -> {
            if (!member.equals(cgroups.get(fence)) || !Files.exists(fence.cgroup())) {
                apply(fence, member);
                cgroups.put(fence, member);
            }
            if (!inPlace) {
                fence.enclose(process.pid());
                if (isV1()) {
                    roll.add(process, member);
                }
            }
        });
        return true;
    }

    /** Lets the job's fence open its share. A job that turns out not to be fenced on all hosts may open all GPUs. */
    CompletableFuture<Void> open(String jobId, List<Gpu> share) {
        allowed.open(jobId, share);
        return update(jobId);
    }

    CompletableFuture<Void> close(String jobId) {
        allowed.close(jobId);
        return update(jobId);
    }

    /** Never fails, since the job's lease must begin or end all the same. */
    private CompletableFuture<Void> update(String jobId) {
        return CompletableFuture.runAsync(
                () -> tryToUpdate(member -> member.jobId().equals(Optional.of(jobId))), thread);
    }

    /** Lets the fence open the lease's GPUs for as long as that lasts. If it cannot, the lease ends. */
    CompletableFuture<Void> widen(Member member, Lease lease) {
        allowed.widen(member, lease);
        // The lease may have ended before it was known here.
        return node.conductor()
                .query(table -> table.lease(lease.id()).isPresent())
                .thenAcceptAsync(
                        lasts -> {
                            if (!lasts) {
                                narrow(lease.id());
                            } else if (!tryToUpdate(member::equals)) {
                                node.conductor().post(new Event.Ended(lease.id()));
                                throw Failure.notAllowed(
                                        "this job's fence cannot be opened to more GPUs; submit a job that asks for them");
                            }
                        },
                        thread);
    }

    private void narrow(String leaseId) {
        allowed.narrow(leaseId).ifPresent(member -> tryToUpdate(member::equals));
    }

    private boolean tryToUpdate(Predicate<Member> which) {
        boolean done = true;
        for (Map.Entry<DeviceFence, Member> entry : cgroups.entrySet()) {
            try {
                if (which.test(entry.getValue()) && !removeIfEmpty(entry.getKey())) {
                    apply(entry.getKey(), entry.getValue());
                }
            } catch (IOException e) {
                LOG.warn("cannot change the fence {} ({})", entry.getKey().cgroup(), Text.cause(e));
                done = false;
            }
        }
        return done;
    }

    /** Stores the cgroup, and then makes it or changes its rules. */
    private void apply(DeviceFence fence, Member member) throws IOException {
        Set<Integer> minors = allowed.minorsOf(member);
        var stored = new StoredFence(
                1,
                member.jobId().orElse(NO_JOB),
                fence.cgroup().toString(),
                member.user(),
                allowed.leasesOf(member),
                constrained.contains(fence));
        try {
            AtomicFile.write(fileOf(fence), Json.write(stored) + "\n");
        } catch (IOException e) {
            // A full disk must not keep a fence from closing.
            LOG.warn("cannot store the fence {} ({})", fence.cgroup(), Text.cause(e));
        }
        if (stored.constrained()) {
            return;
        }
        try {
            fence.allowOnly(minors);
        } catch (IOException e) {
            removeIfEmpty(fence);
            throw e;
        }
    }

    private Path fileOf(DeviceFence fence) {
        return dir.resolve(UUID.nameUUIDFromBytes(fence.cgroup().toString().getBytes(UTF_8))
                .toString());
    }

    AllowedGpus allowed() {
        return allowed;
    }

    List<Integer> processesOf(JobRun run) {
        return cgroups.entrySet().stream()
                .filter(entry -> entry.getValue().isOf(run))
                .flatMap(entry -> entry.getKey().processes().stream())
                .toList();
    }

    /** For every few seconds, since a scheduler cannot remove a cgroup of its own that has one of ours beneath it. */
    void sweep() {
        if (!cgroups.isEmpty()) {
            thread.execute(() -> {
                if (isV1()) {
                    bringBack();
                }
                removeEmpty();
            });
        }
    }

    private boolean isV1() {
        return hierarchy.filter(DeviceFence.Hierarchy::isV1).isPresent();
    }

    /** Only root can move a process out of a fence on cgroup v1, and systemd does. */
    private void bringBack() {
        Map<Integer, Member> present = new HashMap<>();
        cgroups.forEach((fence, member) -> fence.processes().forEach(pid -> present.put(pid, member)));
        roll.update(present).forEach((process, member) -> {
            try {
                if (memberOf(process.pid()).isEmpty() && join(process, member, Optional.empty())) {
                    LOG.info("process {} was moved out of its fence, and is back", process.pid());
                }
            } catch (Failure ending) {
                LOG.debug("process {} stays outside its fence: {}", process.pid(), ending.getMessage());
            }
        });
    }

    private void removeEmpty() {
        cgroups.keySet().forEach(this::removeIfEmpty);
    }

    private boolean removeIfEmpty(DeviceFence fence) {
        if (!fence.removeIfEmpty()) {
            return false;
        }
        cgroups.remove(fence);
        constrained.remove(fence);
        try {
            KeptFiles.delete(fileOf(fence));
        } catch (IOException e) {
            LOG.warn("cannot delete {} ({})", fileOf(fence), Text.cause(e));
        }
        return true;
    }
}
