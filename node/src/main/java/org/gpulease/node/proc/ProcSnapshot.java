package org.gpulease.node.proc;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import org.gpulease.lease.ProcessId;

/** {@link Processes} from /proc, read as it is asked for and then remembered. Make a new one for each decision. */
public final class ProcSnapshot implements Processes {
    private static final int FORKED_WITHOUT_EXEC = 0x40;
    private static final int KERNEL_THREAD = 0x0020_0000;
    private static final int MOST_DESCRIPTORS = 1024;

    /** Bounds the search on a node that forks without pause. */
    private static final int MOST_LISTINGS = 20;

    private static final SlowFiles SLOW_FILES = new SlowFiles(Duration.ofSeconds(1));

    private final Map<Integer, Optional<Stat>> stats = new HashMap<>();
    private final Map<Integer, Environment> environments = new HashMap<>();
    private final Map<String, Optional<Descriptor>> descriptors = new HashMap<>();
    private final Map<Integer, String> statuses = new HashMap<>();
    private final Map<Integer, String> executables = new HashMap<>();
    /** The kernel's own, and the threads of others. */
    private final Set<Integer> threads = new HashSet<>();

    /** Those with one thread, which is not stuck in the kernel. */
    private final Set<Integer> unblocked = new HashSet<>();

    private final PidCache pidCache;
    private long uptimeTicks;
    private List<Integer> listed = List.of();
    private PidCache.Progress beforeListing = new PidCache.Progress(0, 0);

    public ProcSnapshot() {
        this(new PidCache());
    }

    /** For one who searches again and again. */
    public ProcSnapshot(PidCache pidCache) {
        this.pidCache = pidCache;
    }

    /** One that starts with what has just been read. */
    public static ProcSnapshot knowing(List<Stat> processes) {
        var snapshot = new ProcSnapshot();
        processes.forEach(process -> snapshot.stats.put(process.pid(), Optional.of(process)));
        return snapshot;
    }

    @Override
    public Optional<Stat> stat(int pid) {
        return stats.computeIfAbsent(
                pid,
                unused -> ProcFile.read(pid + "/stat")
                        .flatMap(text -> ProcFile.fields(text).flatMap(fields -> parse(pid, text, fields))));
    }

    private Optional<Stat> parse(int pid, String text, String[] fields) {
        // A process whose first thread has ended shows as a zombie while its other threads run.
        if ("ZX".contains(fields[0]) && Integer.parseInt(fields[17]) <= 1) {
            return Optional.empty();
        }
        long flags = Long.parseLong(fields[6]);
        // A thread has no exit signal.
        if ((flags & KERNEL_THREAD) != 0 || fields[35].equals("-1")) {
            threads.add(pid);
        }
        if (!fields[0].equals("D") && fields[17].equals("1")) {
            unblocked.add(pid);
        }
        return Optional.of(new Stat(
                new ProcessId(pid, Long.parseLong(fields[19])),
                text.substring(text.indexOf('(') + 1, text.lastIndexOf(')')),
                Integer.parseInt(fields[1]),
                Integer.parseInt(fields[2]),
                Integer.parseInt(fields[3]),
                (flags & FORKED_WITHOUT_EXEC) != 0,
                fields[25] + ":" + fields[45],
                Long.parseLong(fields[7]) + Long.parseLong(fields[9]),
                Long.parseLong(fields[8]) + Long.parseLong(fields[10]),
                Long.parseLong(fields[11]) + Long.parseLong(fields[12])));
    }

    @Override
    public Map<Integer, List<Integer>> children(int pid) {
        Map<Integer, List<Integer>> byThread = new HashMap<>();
        for (int thread : unblocked.contains(pid) ? List.of(pid) : numbered("/proc/" + pid + "/task")) {
            String pids = ProcFile.read(pid + "/task/" + thread + "/children").orElse("");
            byThread.put(
                    thread,
                    Stream.of(pids.split(" ", -1))
                            .filter(word -> !word.isEmpty())
                            .map(Integer::valueOf)
                            .toList());
        }
        return byThread;
    }

    @Override
    public Duration age(Stat process) {
        uptimeTicks = uptimeTicks == 0 ? PidCache.ticks() : uptimeTicks;
        return Duration.ofMillis(10 * (uptimeTicks - process.id().startTicks()));
    }

    @Override
    public ProcessId mark(ProcessId existing) {
        return PidCache.markNow(existing);
    }

    @Override
    public OptionalInt uid(int pid) {
        String[] uids = status(pid, "Uid").split("\t", -1);
        return uids.length < 2 ? OptionalInt.empty() : OptionalInt.of(Integer.parseUnsignedInt(uids[1]));
    }

    /** The processors that it may run on, as a {@link CpuList}. */
    public String cpuList(int pid) {
        return status(pid, "Cpus_allowed_list");
    }

    /** A line of /proc/PID/status, or "". The process's name, which comes first, has its newlines escaped. */
    public String status(int pid, String key) {
        String text = statuses.computeIfAbsent(
                pid, unused -> ProcFile.read(pid + "/status").orElse(""));
        int start = text.indexOf("\n" + key + ":");
        return start < 0
                ? ""
                : text.substring(start + key.length() + 2, text.indexOf('\n', start + 1))
                        .strip();
    }

    @Override
    public String executable(int pid) {
        return executables.computeIfAbsent(pid, ProcSnapshot::readExecutable);
    }

    private static String readExecutable(int pid) {
        try {
            String target =
                    Files.readSymbolicLink(Path.of("/proc/" + pid + "/exe")).toString();
            return target.substring(target.lastIndexOf('/') + 1).replace(" (deleted)", "");
        } catch (IOException goneOrHidden) {
            return "";
        }
    }

    @Override
    public Optional<Descriptor> descriptor(int pid, int number) {
        return descriptors.computeIfAbsent(
                "/proc/" + pid + "/fd/" + number, link -> readDescriptor(Path.of(link), number));
    }

    /** For a process that keeps its stdout on another descriptor while it redirects the first. */
    public void takeForStdout(int pid, int number) {
        descriptors.put("/proc/" + pid + "/fd/1", descriptor(pid, number));
    }

    private static Optional<Descriptor> readDescriptor(Path link, int number) {
        try {
            String target = Files.readSymbolicLink(link).toString();
            // The link's own mode tells the two ends of a pipe apart.
            boolean readEnd = target.startsWith("pipe:")
                    && Files.getPosixFilePermissions(link, LinkOption.NOFOLLOW_LINKS)
                            .contains(PosixFilePermission.OWNER_READ);
            return Optional.of(new Descriptor(number, target, readEnd));
        } catch (IOException closedOrHidden) {
            return Optional.empty();
        }
    }

    @Override
    public List<Descriptor> descriptors(int pid) {
        return numbered("/proc/" + pid + "/fd").stream()
                .limit(MOST_DESCRIPTORS)
                .flatMap(number -> descriptor(pid, number).stream())
                .toList();
    }

    @Override
    public Environment environment(int pid) {
        return environments.computeIfAbsent(
                pid,
                unused -> unblocked.contains(pid)
                        ? readEnvironment(pid)
                        : SLOW_FILES.read(pid, () -> readEnvironment(pid)).orElse(Environment.UNKNOWN));
    }

    private static Environment readEnvironment(int pid) {
        return Environment.parse(
                ProcFile.read(pid + "/environ").orElse(""),
                ProcFile.read(pid + "/cmdline").orElse(""));
    }

    @Override
    public List<Stat> startedAfter(ProcessId mark) {
        if (!probe(mark)) {
            list(mark);
        }
        List<Stat> young = new ArrayList<>();
        for (Optional<Stat> stat : stats.values()) {
            stat.filter(process -> process.id().startedAfter(mark) && !threads.contains(process.pid()))
                    .ifPresent(young::add);
        }
        return young;
    }

    /**
     * Reads each pid given out since the mark, if the cache can name them and they are few. Lowest first: a process
     * that is found gone has then finished its forks, whose pids come later or cause another round.
     */
    private boolean probe(ProcessId mark) {
        int probed = mark.pid();
        for (int round = 0; round < MOST_LISTINGS; round++) {
            int last = PidCache.lastPid();
            if (last == probed && round > 0) {
                return pidCache.hasNotWrappedSince(mark);
            } else if (last < probed || !pidCache.isWorthProbing(mark, last)) {
                return false;
            }
            for (int pid = probed + 1; pid <= last; pid++) {
                if (new File("/proc/" + pid).exists()) {
                    stat(pid);
                }
            }
            probed = last;
        }
        return false;
    }

    /** A process can fork and exit between the listing and its stat, so this lists until nothing new appears. */
    private void list(ProcessId mark) {
        // An earlier search's listing will do only if nothing has forked since: a process that is found gone now may
        // have left a child after it.
        if (!listed.isEmpty()) {
            readUnlessOlder(mark);
            if (isListingCurrent()) {
                return;
            }
        }
        for (int listing = 0; listing < MOST_LISTINGS; listing++) {
            beforeListing = PidCache.Progress.now();
            listed = numbered("/proc");
            pidCache.advanceTo(PidCache.Progress.now());
            if (!readUnlessOlder(mark) || isListingCurrent()) {
                break;
            }
        }
        pidCache.retain(listed);
    }

    private boolean isListingCurrent() {
        return beforeListing.lastPid() != 0 && beforeListing.equals(PidCache.Progress.now());
    }

    private boolean readUnlessOlder(ProcessId mark) {
        boolean anyNew = false;
        for (Integer pid : listed) {
            if (!pidCache.knowsAsOlder(pid, mark)) {
                // What was read before the listing may since have given way to another process.
                boolean fresh = !stats.containsKey(pid);
                anyNew |= fresh;
                stat(pid).filter(stat -> fresh).ifPresent(stat -> pidCache.record(stat.id()));
            }
        }
        return anyNew;
    }

    static List<Integer> numbered(String dir) {
        List<Integer> numbers = new ArrayList<>();
        for (String name : Objects.requireNonNullElse(new File(dir).list(), new String[0])) {
            if (Character.isDigit(name.charAt(0))) {
                numbers.add(Integer.valueOf(name));
            }
        }
        return numbers;
    }
}
