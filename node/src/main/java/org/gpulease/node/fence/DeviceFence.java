package org.gpulease.node.fence;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A cgroup whose processes cannot open some of the GPUs' device files. Files that are open already stay open. */
public record DeviceFence(Path cgroup) {
    private static final String PREFIX = "gpulease-";
    private static final int MAJOR = 195;
    private static final int USUAL_MINORS = 16;
    private static final Pattern GPU_FILE = Pattern.compile("/dev/nvidia(\\d{1,3})");

    record DeviceNumber(int major, int minor) {
        /** From glibc's dev_t. */
        static DeviceNumber of(long number) {
            return new DeviceNumber((int) (number >> 8 & 0xfff), (int) ((number & 0xff) | (number >> 12 & 0xfff00)));
        }
    }

    /**
     * The tree of cgroups that governs devices.
     *
     * @param membership matches a process's line for it in /proc/PID/cgroup
     */
    public record Hierarchy(String mountPoint, Pattern membership) {
        /** The devices controller of cgroup v1 if that is mounted, and else cgroup v2. */
        public static Optional<Hierarchy> mounted() throws IOException {
            List<String> mounts = Files.readAllLines(Path.of("/proc/self/mounts"), ISO_8859_1);
            return find(mounts, "\\S+ (\\S+) cgroup \\S*\\bdevices\\b.*", "\\d+:[^:]*\\bdevices\\b[^:]*:(.*)")
                    .or(() -> find(mounts, "\\S+ (\\S+) cgroup2 .*", "0::(.*)"));
        }

        private static Optional<Hierarchy> find(List<String> mounts, String mount, String membership) {
            return firstGroup(mounts.stream(), Pattern.compile(mount))
                    .map(mountPoint -> new Hierarchy(mountPoint, Pattern.compile(membership)));
        }

        public boolean isV1() {
            return Files.exists(Path.of(mountPoint, "devices.deny"));
        }

        /** Empty if the process is gone. */
        public Optional<Path> cgroupOf(long pid) {
            try {
                return firstGroup(
                                Files.readString(Path.of("/proc/" + pid + "/cgroup"))
                                        .lines(),
                                membership)
                        .map(path -> Path.of(mountPoint + path));
            } catch (IOException | InvalidPathException gone) {
                return Optional.empty();
            }
        }

        private static Optional<String> firstGroup(Stream<String> lines, Pattern pattern) {
            return lines.map(pattern::matcher)
                    .filter(Matcher::matches)
                    .map(match -> match.group(1))
                    .findFirst();
        }
    }

    /** A fence beneath a process's own cgroup keeps it under its scheduler's limits and denials. */
    public static DeviceFence beneath(Path cgroup, String name) {
        return new DeviceFence(cgroup.resolve(PREFIX + name));
    }

    /** Otherwise the cgroup is a scheduler's, which makes and removes it. */
    private boolean isOurs() {
        return String.valueOf(cgroup.getFileName()).startsWith(PREFIX);
    }

    public static boolean isGpuFile(String path) {
        return GPU_FILE.matcher(path).matches();
    }

    /** Each /dev/nvidiaN, by its N. */
    public static SortedMap<Integer, Path> gpuFiles() {
        SortedMap<Integer, Path> files = new TreeMap<>();
        for (String name : Objects.requireNonNullElse(new File("/dev").list(), new String[0])) {
            Matcher gpu = GPU_FILE.matcher("/dev/" + name);
            if (gpu.matches()) {
                files.put(Integer.valueOf(gpu.group(1)), Path.of(gpu.group()));
            }
        }
        return files;
    }

    /** Creates the cgroup if need be, and denies it every /dev/nvidiaN but these. */
    public void allowOnly(Set<Integer> minors) throws IOException {
        if (isOurs()) {
            Files.createDirectories(cgroup);
        }
        Map<DeviceNumber, Boolean> allowed = new HashMap<>();
        SortedMap<Integer, Path> files = gpuFiles();
        // A GPU that is lost now gets its file when it comes back, and would then shift the job's numbers.
        IntStream.range(0, USUAL_MINORS)
                .filter(minor -> !files.containsKey(minor))
                .forEach(minor -> allowed.put(new DeviceNumber(MAJOR, minor), false));
        for (Map.Entry<Integer, Path> file : files.entrySet()) {
            allowed.put(
                    DeviceNumber.of((Long) Files.getAttribute(file.getValue(), "unix:rdev")),
                    minors.contains(file.getKey()));
        }
        if (!Files.exists(cgroup.resolve("devices.deny"))) {
            allowed.values().removeIf(Boolean::booleanValue);
            DeviceFilter.apply(cgroup, allowed.keySet());
            return;
        }
        // One by one: after a denial of all minors, allowing one is accepted and has no effect.
        for (Map.Entry<DeviceNumber, Boolean> rule : allowed.entrySet()) {
            Files.writeString(
                    cgroup.resolve(rule.getValue() ? "devices.allow" : "devices.deny"),
                    "c %d:%d rwm".formatted(rule.getKey().major(), rule.getKey().minor()));
        }
    }

    /** Moves a process in. Its children so far stay where they are. */
    public void enclose(int pid) throws IOException {
        Files.writeString(cgroup.resolve("cgroup.procs"), Integer.toString(pid));
    }

    /** The processes in it, and in the cgroups that they have made beneath it. */
    public List<Integer> processes() {
        List<Integer> pids = new ArrayList<>();
        try {
            Files.readAllLines(cgroup.resolve("cgroup.procs")).forEach(pid -> pids.add(Integer.valueOf(pid)));
        } catch (IOException removed) {
            return List.of();
        }
        children().forEach(child -> pids.addAll(child.processes()));
        return pids;
    }

    private List<DeviceFence> children() {
        return Stream.of(Objects.requireNonNullElse(cgroup.toFile().listFiles(File::isDirectory), new File[0]))
                .map(child -> new DeviceFence(child.toPath()))
                .toList();
    }

    /** Returns whether it is gone. The kernel refuses while a process is inside. */
    public boolean removeIfEmpty() {
        return (isOurs() && cgroup.toFile().delete()) || !Files.exists(cgroup);
    }
}
