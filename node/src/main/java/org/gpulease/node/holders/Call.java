package org.gpulease.node.holders;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpulease.lease.Custody;
import org.gpulease.lease.Custody.Reader;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.proc.Descriptor;
import org.gpulease.node.proc.Processes;
import org.gpulease.node.proc.Stat;

/**
 * A call for GPUs that is under way.
 *
 * @param lineage the process that asks, its parent, and so on
 * @param carried its CUDA_VISIBLE_DEVICES, or ""
 * @param workers if the owner is no shell: its parent, if that runs the same program, and else the owner itself
 */
public record Call(List<ProcessId> lineage, String carried, Owner.Program owner, Optional<ProcessId> workers) {
    /** Helpers that only pass the value on are seldom nested deeper. */
    private static final int MOST_READERS = 4;

    /** A relay that came through socat has that still to end, which takes some 160 page faults. */
    private static final long FAULTS_OF_SOCATS_EXIT = 180;

    /** For the process that reads what the relay prints. */
    public static Call ofReader(Processes processes, Stat relay, String carried, int uid) {
        var substitution = new Substitution(processes, uid);
        List<Stat> lineage = processes.lineage(relay);
        Stat owner = substitution.reader(relay);
        List<Reader> readers = new ArrayList<>();
        Stream.iterate(Optional.of(owner), Optional::isPresent, reader -> reader.flatMap(substitution::capturer))
                .limit(MOST_READERS)
                .forEach(reader -> readers.add(reader(processes, reader.orElseThrow(), lineage, true)));
        if (readers.size() == 1) {
            substitution
                    .fileReader(relay, owner)
                    .ifPresent(parent -> readers.add(reader(processes, parent, lineage, false)));
        }
        return of(processes, lineage, carried, owner, uid, false, readers);
    }

    /** For a process that the user names, or for the relay itself, which goes on to become a command and a pool. */
    public static Call ofOwner(Processes processes, Stat relay, String carried, Stat owner, int uid) {
        List<Stat> lineage = processes.lineage(relay);
        boolean isPool = owner.equals(relay);
        List<Reader> readers = isPool ? List.of() : List.of(reader(processes, owner, lineage, true));
        return of(processes, lineage, carried, owner, uid, isPool, readers);
    }

    private static Call of(
            Processes processes,
            List<Stat> lineage,
            String carried,
            Stat owner,
            int uid,
            boolean isPool,
            List<Reader> readers) {
        var custody = new Custody(lineage.get(0).id(), familyOf(processes, owner), carried, readers);
        return new Call(
                lineage.stream().map(Stat::id).toList(),
                carried,
                new Owner.Program(owner.id(), uid, owner.name(), isPool, custody),
                isPool || Substitution.isShell(processes, owner)
                        ? Optional.empty()
                        : Optional.of(workersOf(processes, owner)));
    }

    static Custody.Family familyOf(Processes processes, Stat owner) {
        List<ProcessId> ancestors =
                processes.lineage(owner).stream().skip(1).map(Stat::id).toList();
        return new Custody.Family(ancestors, owner.group(), owner.session(), owner.image());
    }

    static ProcessId workersOf(Processes processes, Stat owner) {
        return processes
                .stat(owner.parent())
                .filter(parent -> processes.executable(parent.pid()).equals(processes.executable(owner.pid())))
                .orElse(owner)
                .id();
    }

    /** The kernel adds a child's page faults to its parent's when it has ended, so those of the call are foreseen. */
    private static Reader reader(Processes processes, Stat reader, List<Stat> lineage, boolean captures) {
        int place = lineage.indexOf(reader);
        if (place < 1) {
            return new Reader(reader.id(), 0, reader.childFaults(), captures);
        }
        int first = lineage.get(place - 1).pid();
        Map<Integer, List<Integer>> byThread = processes.children(reader.pid());
        int thread = byThread.keySet().stream()
                .filter(id -> byThread.getOrDefault(id, List.of()).contains(first))
                .findAny()
                .orElse(reader.pid());
        // In ksh93 the rest of `$(gpu-free | tr)` is the shell's own child.
        long faults = byThread.getOrDefault(thread, List.of()).stream()
                .dropWhile(pid -> pid != first)
                .mapToLong(pid -> faultsBeneath(processes, pid))
                .sum();
        faults += processes.hasChildren(lineage.get(0).pid()) ? FAULTS_OF_SOCATS_EXIT : 0;
        return new Reader(reader.id(), thread == reader.pid() ? 0 : thread, reader.childFaults() + faults, captures);
    }

    private static long faultsBeneath(Processes processes, int pid) {
        return processes
                        .stat(pid)
                        .map(stat -> stat.faults() + stat.childFaults())
                        .orElse(0L)
                + processes.children(pid).values().stream()
                        .flatMap(List::stream)
                        .filter(child -> !isFilterOf(processes, pid, child))
                        .mapToLong(child -> faultsBeneath(processes, child))
                        .sum();
    }

    /** In tcsh a pipeline's last command is the parent of the others, and never waits for them. */
    private static boolean isFilterOf(Processes processes, int parent, int child) {
        List<Descriptor> inputs = processes.executable(parent).endsWith("csh")
                        && processes.stat(parent).filter(Stat::isFork).isPresent()
                ? processes.descriptors(parent)
                : processes.descriptor(parent, 0).stream().toList();
        return inputs.stream()
                .filter(Descriptor::isReadEnd)
                .anyMatch(input -> processes
                        .descriptor(child, 1)
                        .filter(output -> output.target().equals(input.target()))
                        .isPresent());
    }

    /** For a caller whose numbers count these GPUs from 0. */
    public Call withFence(List<Gpu> gpus) {
        Custody custody = owner.custody().withFence(gpus.stream().map(Gpu::uuid).toList());
        return new Call(lineage, carried, owner.withCustody(custody), workers);
    }

    public ProcessId relay() {
        return lineage.get(0);
    }

    /** Whether the caller came with the lease's value: from its owner, or by chance from an earlier lease. */
    public boolean carries(Lease lease) {
        // The same number in another fence, or outside, is another GPU.
        return lease.isNamedBy(carried)
                && (carried.contains("-")
                        || !(lease.owner() instanceof Owner.Program other)
                        || other.custody().fence().equals(owner.custody().fence()));
    }

    /** Whether the lease is an earlier grant to the same process, directly or through a helper. */
    public boolean follows(Lease lease) {
        return lease.owner() instanceof Owner.Program earlier && follows(owner, earlier);
    }

    static boolean follows(Owner.Program later, Owner.Program earlier) {
        if (later.isPool()
                || earlier.isPool()
                || later.custody().call().equals(earlier.custody().call())) {
            return false;
        }
        return earlier.process().equals(later.process())
                || (earlier.custody().has(Custody.Sign.INHERITED)
                        && readerIn(later, earlier.process()).isPresent());
    }

    static Optional<Reader> readerIn(Owner.Program owner, ProcessId process) {
        return owner.custody().readers().stream()
                .filter(reader -> reader.process().equals(process))
                .findAny();
    }

    /** Whether the lease may be the caller's own or a relative's. A {@link ReuseCheck} then looks closer. */
    public boolean concerns(Lease lease) {
        Owner.Program other = OtherLeases.ownerOf(lease);
        boolean besideIt = other.custody().family().ancestors().stream()
                .limit(1)
                .anyMatch(parent -> workers.equals(Optional.of(parent)));
        boolean beneathIt = lineage.contains(other.process());
        // What is beneath a run leases from it anyway.
        boolean related = other.isPool()
                ? carries(lease) && !beneathIt
                : carries(lease)
                        || beneathIt
                        || besideIt
                        || follows(lease)
                        || other.custody().holders().stream().anyMatch(lineage::contains);
        return related && other.uid() == owner.uid() && !other.custody().call().equals(relay());
    }

    /** Its owner, noting whether the value that it came with is only the export of an earlier grant. */
    public Owner.Program ownerAfter(List<Lease> earlier) {
        boolean explained = earlier.stream()
                .anyMatch(lease -> follows(lease)
                        && carries(lease)
                        && OtherLeases.ownerOf(lease).custody().has(Custody.Sign.EXPORTED));
        return explained ? owner.withCustody(owner.custody().with(Custody.Sign.EXPORTS)) : owner;
    }
}
