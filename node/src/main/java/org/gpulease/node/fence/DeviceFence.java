package org.gpulease.node.fence;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A cgroup whose processes cannot open some of the GPUs' device files. Files that are open already stay open. */
public record DeviceFence(Path cgroup) {
    private static final String PREFIX = "gpulease-";
    private static final Pattern GPU_FILE = Pattern.compile("nvidia(\\d{1,3})");

    record DeviceNumber(int major, int minor) {
        /** From glibc's dev_t. */
        static DeviceNumber of(long number) {
            return new DeviceNumber((int) (number >> 8 & 0xfff), (int) ((number & 0xff) | (number >> 12 & 0xfff00)));
        }
    }

    /**
     * Makes a fence beneath the process's cgroup, so that it stays under its scheduler's limits and denials. Empty if
     * it is in a fence already.
     */
    public static Optional<DeviceFence> beneath(int pid, String name) throws IOException {
        String memberships = Files.readString(Path.of("/proc/" + pid + "/cgroup"));
        if (memberships.contains("/" + PREFIX)) {
            return Optional.empty();
        }
        List<String> mounts = Files.readAllLines(Path.of("/proc/self/mounts"), ISO_8859_1);
        Path parent = find(
                        mounts,
                        "\\S+ (\\S+) cgroup \\S*\\bdevices\\b.*",
                        memberships,
                        "\\d+:[^:]*\\bdevices\\b[^:]*:(.*)")
                .or(() -> find(mounts, "\\S+ (\\S+) cgroup2 .*", memberships, "0::(.*)"))
                .orElseThrow(() -> new IOException("neither the devices cgroup nor cgroup v2 is mounted"));
        return Optional.of(new DeviceFence(parent.resolve(PREFIX + name)));
    }

    private static Optional<Path> find(List<String> mounts, String mount, String memberships, String membership) {
        return firstGroup(mounts.stream(), mount)
                .flatMap(root -> firstGroup(memberships.lines(), membership).map(path -> Path.of(root + path)));
    }

    private static Optional<String> firstGroup(Stream<String> lines, String pattern) {
        return lines.map(Pattern.compile(pattern)::matcher)
                .filter(Matcher::matches)
                .map(match -> match.group(1))
                .findFirst();
    }

    /** Whether the process is in the fence of this name. */
    public static boolean holds(int pid, String name) {
        try {
            return Files.readAllLines(Path.of("/proc/" + pid + "/cgroup")).stream()
                    .anyMatch(line -> (line + "/").contains("/" + PREFIX + name + "/"));
        } catch (IOException gone) {
            return false;
        }
    }

    /** Creates the cgroup if need be, and denies it every /dev/nvidiaN but these. */
    public void allowOnly(Set<Integer> minors) throws IOException {
        Files.createDirectories(cgroup);
        Map<DeviceNumber, Boolean> allowed = new HashMap<>();
        for (String name : Objects.requireNonNullElse(new File("/dev").list(), new String[0])) {
            Matcher gpu = GPU_FILE.matcher(name);
            if (gpu.matches()) {
                allowed.put(
                        DeviceNumber.of((Long) Files.getAttribute(Path.of("/dev", name), "unix:rdev")),
                        minors.contains(Integer.valueOf(gpu.group(1))));
            }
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

    /** Returns whether it is gone. The kernel refuses while a process is inside. */
    public boolean removeIfEmpty() {
        return cgroup.toFile().delete() || !Files.exists(cgroup);
    }
}
