package org.gpulease.node.gpu;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.gpulease.lease.Activity;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;
import org.gpulease.node.proc.ProcSnapshot;

/**
 * A GPU whose state is in files, so that it outlasts the daemon as a real one's does, and can be changed from outside.
 * Each may be absent: {@code mode} has the compute mode, {@code processes} the pids that use the GPU for as long as they
 * live, {@code used-mib} the memory in use, {@code utilisation} a percentage, {@code watts} its power, {@code xids}
 * errors that are reported once, {@code ecc} the count of double-bit errors, and {@code fault} one of "hang" and "lost".
 */
final class SimulatedDevice implements Device {
    private static final Duration HANG_CHECK = Duration.ofMillis(50);
    private static final Pattern WORD = Pattern.compile("[^\\s\\uFEFF]+");

    private final Gpu gpu;
    private final Path dir;
    private final boolean makesFiles;

    private final List<Gpu> instances;

    SimulatedDevice(Gpu gpu, List<Gpu> instances, Path stateDir, boolean makesFiles) throws DriverException {
        this.makesFiles = makesFiles;
        this.gpu = gpu;
        this.instances = instances;
        this.dir = stateDir.resolve("gpu" + gpu.index());
        try {
            if (makesFiles) {
                Files.createDirectories(dir);
            }
        } catch (IOException e) {
            throw unusable(e);
        }
        sufferFault();
    }

    @Override
    public Gpu gpu() {
        return gpu;
    }

    @Override
    public List<Integer> computeProcesses() throws DriverException {
        var processes = new ProcSnapshot();
        return numbers("processes", "process ids").stream()
                .distinct()
                .filter(pid -> processes.stat(pid).isPresent())
                .toList();
    }

    @Override
    public OptionalLong unlistedBytes() throws DriverException {
        return OptionalLong.of(sum("used-mib") << 20);
    }

    @Override
    public Activity activity() throws DriverException {
        boolean mig = !instances.isEmpty() || gpu.isInstance();
        long utilisation = sum("utilisation");
        if (utilisation > 100) {
            throw malformed("utilisation", "a number from 0 to 100");
        }
        long watts = sum("watts");
        return new Activity(
                mig ? OptionalInt.empty() : OptionalInt.of((int) utilisation),
                unlistedBytes(),
                watts == 0 ? OptionalLong.empty() : OptionalLong.of(watts * 1000),
                OptionalLong.empty());
    }

    @Override
    public List<Integer> newXids() throws DriverException {
        List<Integer> xids = numbers("xids", "Xid numbers");
        try {
            if (!xids.isEmpty()) {
                Files.delete(dir.resolve("xids"));
            }
            return xids;
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    @Override
    public Optional<String> defect() throws DriverException {
        return Device.eccDefect(sum("ecc"));
    }

    @Override
    public Optional<List<Device>> instances() throws DriverException {
        List<Device> devices = new ArrayList<>();
        for (Gpu instance : instances) {
            devices.add(
                    new SimulatedDevice(instance, List.of(), dir.resolve("..").normalize(), makesFiles));
        }
        return devices.isEmpty() ? Optional.empty() : Optional.of(devices);
    }

    private long sum(String file) throws DriverException {
        return numbers(file, "a number").stream().mapToLong(Integer::longValue).sum();
    }

    private List<Integer> numbers(String file, String expected) throws DriverException {
        sufferFault();
        List<String> words = words(file);
        if (!words.stream().allMatch(word -> word.matches("\\d{1,9}"))) {
            throw malformed(file, expected);
        }
        return words.stream().map(Integer::valueOf).toList();
    }

    @Override
    public ComputeMode computeMode() throws DriverException {
        sufferFault();
        String name = String.join(" ", words("mode"));
        try {
            return name.isEmpty() ? ComputeMode.DEFAULT : ComputeMode.named(name);
        } catch (IllegalArgumentException e) {
            throw malformed("mode", "one of " + Arrays.toString(ComputeMode.values()));
        }
    }

    @Override
    public boolean setComputeMode(ComputeMode mode) throws DriverException {
        sufferFault();
        try {
            Path next = Files.writeString(Files.createDirectories(dir).resolve("mode.next"), mode + "\n");
            Files.move(next, dir.resolve("mode"), StandardCopyOption.ATOMIC_MOVE);
            return true;
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    private void sufferFault() throws DriverException {
        while (true) {
            switch (String.join(" ", words("fault"))) {
                case "" -> {
                    return;
                }
                case "hang" -> LockSupport.parkNanos(HANG_CHECK.toNanos());
                case "lost" -> throw ReturnCode.failure(ReturnCode.GPU_IS_LOST, "reach simulated GPU " + gpu.index());
                default -> throw malformed("fault", "hang, lost or nothing");
            }
        }
    }

    private List<String> words(String file) throws DriverException {
        try {
            return WORD.matcher(Files.readString(dir.resolve(file)))
                    .results()
                    .map(word -> word.group().toLowerCase(Locale.ROOT))
                    .toList();
        } catch (NoSuchFileException absent) {
            return List.of();
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    private DriverException malformed(String file, String expected) {
        return new DriverException("%s must hold %s; correct or delete it".formatted(dir.resolve(file), expected));
    }

    private DriverException unusable(IOException cause) {
        return new DriverException("cannot keep a simulated GPU in %s (%s); make it a writable directory of text files"
                .formatted(dir, cause));
    }
}
