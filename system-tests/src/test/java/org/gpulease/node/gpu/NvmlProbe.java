package org.gpulease.node.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.gpulease.lease.ComputeMode;

/** Answers each line of stdin with one call of the binding, in a process whose environment picks the library. */
final class NvmlProbe {
    private final Driver driver;
    private final Map<Integer, Device> opened = new HashMap<>();

    private NvmlProbe(Driver driver) {
        this.driver = driver;
    }

    public static void main(String[] arguments) throws IOException {
        var probe = new NvmlProbe(new NvmlDriver(new PciBus(Path.of(arguments[0]))));
        var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            try {
                System.out.println(probe.answer(line.split(" ", -1)));
            } catch (DriverException e) {
                System.out.println("failed: " + e.getMessage());
            }
        }
    }

    private Object answer(String[] words) throws DriverException {
        return switch (words[0]) {
            case "count" -> driver.count();
            case "gpu" -> device(words[1]).gpu();
            case "processes" -> device(words[1]).computeProcesses();
            case "activity" -> device(words[1]).activity();
            case "open" -> driver.open(Integer.parseInt(words[1])).gpu();
            case "unlisted" -> device(words[1]).unlistedBytes().orElse(0);
            case "defect" -> device(words[1]).defect().orElse("");
            case "xids" -> device(words[1]).newXids();
            case "replaced" -> driver.isLibraryReplaced();
            case "mode" -> device(words[1]).computeMode();
            case "set" -> device(words[1]).setComputeMode(ComputeMode.named(words[2]));
            case "shut-down" -> {
                driver.shutDown();
                yield "done";
            }
            case "unload" -> {
                driver.unload();
                yield "done";
            }
            default -> throw new IllegalArgumentException(words[0]);
        };
    }

    private Device device(String number) throws DriverException {
        int index = Integer.parseInt(number);
        if (!opened.containsKey(index)) {
            opened.put(index, driver.open(index));
        }
        return opened.get(index);
    }
}
