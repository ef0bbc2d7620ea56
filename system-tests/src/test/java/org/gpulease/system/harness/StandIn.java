package org.gpulease.system.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * The GPUs behind the stand-in for libnvidia-ml.so.1. They live in files, so they outlast the daemon and a test can
 * judge them without asking it. fixtures/nvml/stand-in.c describes the files.
 */
public final class StandIn {
    /** One GPU. Its index is its place in the list. */
    public record Card(String name, int minor, int memoryMib, String capability) {}

    private static final Map<String, Path> BUILT = new ConcurrentHashMap<>();

    private final Path dir;
    private final int count;
    private String form = "NEW_DRIVER";

    public StandIn(Path dir, List<Card> cards) {
        this.dir = dir;
        this.count = cards.size();
        var lines = new StringBuilder();
        for (int index = 0; index < count; index++) {
            Card card = cards.get(index);
            lines.append("%s %d %d %s %s\n"
                    .formatted(uuid(index), card.minor(), card.memoryMib(), card.capability(), card.name()));
            Scratch.permit(Scratch.write(file(index, "processes"), ""), "rw-rw-rw-");
            Scratch.permit(file(index, "processes").getParent(), "rwxrwxrwx");
            setMode(index, "default");
        }
        Scratch.write(dir.resolve("gpus"), lines.toString());
    }

    public static List<Card> v100s(int count) {
        return IntStream.range(0, count)
                .mapToObj(index -> new Card("Tesla V100-SXM2-16GB", index, 16_384, "7.0"))
                .toList();
    }

    public static String uuid(int index) {
        return "GPU-%08x-5ca1-ab1e-0000-%012x".formatted(0xa0000000 + index, index);
    }

    public static String instanceUuid(int index, int slot) {
        return "MIG-%08x-5ca1-ab1e-0000-%012x".formatted(index, slot);
    }

    /** Chooses which driver the library imitates, by the macro that the C file tests. */
    public StandIn form(String macro) {
        form = macro;
        return this;
    }

    /** What makes a program load the stand-in and see these GPUs. */
    public Map<String, String> environment() {
        return Map.of(
                "LD_LIBRARY_PATH",
                BUILT.computeIfAbsent(form, StandIn::build).toString(),
                "NVML_STAND_IN",
                dir.toString());
    }

    private static Path build(String form) {
        Path target = Tree.SHARED.resolve(form);
        Launch.of("mkdir", target).succeed();
        Launch.of(
                        "gcc",
                        "-Wall",
                        "-Werror",
                        "-shared",
                        "-fPIC",
                        "-D" + form,
                        "-o",
                        target.resolve("libnvidia-ml.so.1"),
                        Tree.fixture("nvml/stand-in.c"))
                .succeed();
        return target;
    }

    /** The program that stands for a CUDA program. fixtures/cuda/cuda-app.c describes it. */
    public static Path cudaApp() {
        return BUILT.computeIfAbsent("cuda-app", name -> {
            Path program = Tree.SHARED.resolve(name);
            Launch.of("gcc", "-Wall", "-Werror", "-o", program, Tree.fixture("cuda/cuda-app.c"))
                    .succeed();
            return program;
        });
    }

    public Path dir() {
        return dir;
    }

    public Path file(int index, String name) {
        return dir.resolve("gpu" + index).resolve(name);
    }

    /** Each GPU's compute mode, by index. */
    public List<String> modes() {
        return IntStream.range(0, count)
                .mapToObj(index -> Scratch.read(file(index, "mode")).strip())
                .toList();
    }

    public void setMode(int index, String mode) {
        replace(file(index, "mode"), mode + "\n");
    }

    /** Lists a process on the GPU for as long as it lives. */
    public void addProcess(int index, long pid) {
        append(file(index, "processes"), pid);
    }

    /** Puts a process on the GPU that, like Xorg, has no compute context. */
    public void addGraphicsProcess(int index, long pid) {
        append(file(index, "graphics"), pid);
    }

    public void addMpsClient(int index, long pid) {
        append(file(index, "mps"), pid);
    }

    private static void append(Path list, long pid) {
        Launch.of("sh", "-c", "echo " + pid + " >>" + list).succeed();
    }

    /** Sets one of a GPU's numbers, such as utilisation, used-mib, watts or joules. */
    public void setFigure(int index, String name, long value) {
        replace(file(index, name), value + "\n");
    }

    /** Makes a driver that starts from now on list its calls. */
    public void logCalls() {
        Scratch.permit(Scratch.write(dir.resolve("calls"), ""), "rw-rw-rw-");
    }

    /** The names of the calls on GPUs and event sets so far. */
    public List<String> calls() {
        return Scratch.read(dir.resolve("calls")).lines().toList();
    }

    /** Makes the GPU's calls "hang" or return this NVML code; "" mends it. */
    public void setFault(int index, String fault) {
        replace(file(index, "fault"), fault + "\n");
    }

    /** Makes starting the driver return this NVML code; "" mends it. */
    public void setDriverFault(String fault) {
        replace(dir.resolve("fault"), fault + "\n");
    }

    private static void replace(Path file, String text) {
        try {
            Files.move(Scratch.write(Path.of(file + ".next"), text), file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
