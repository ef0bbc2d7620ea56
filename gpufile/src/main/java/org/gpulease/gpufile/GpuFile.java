package org.gpulease.gpufile;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;

/** The file that $PBS_GPUFILE names: a line {@code HOST-gpuN} for each of a job's GPUs, on all of its hosts. */
public final class GpuFile {
    private static final int MAX_BYTES = 16 << 20;
    private static final String ASK = "ask for some when you submit the job, as with qsub -l nodes=1:gpus=1";
    private static final int MAX_INDEX_DIGITS = 4;
    private static final int MAX_SHOWN = 60;
    private static final String MARK = "-gpu";

    private final Map<String, List<Integer>> indicesByHost;

    private GpuFile(Map<String, List<Integer>> indicesByHost) {
        this.indicesByHost = Collections.unmodifiableMap(indicesByHost);
    }

    /** Keeps the order of hosts and of indices. A host with no index is left out. */
    public static GpuFile of(Map<String, List<Integer>> indicesByHost) {
        var lines = new Lines();
        for (Map.Entry<String, List<Integer>> host : indicesByHost.entrySet()) {
            for (int index : host.getValue()) {
                String line = host.getKey() + MARK + index;
                if (!lines.add(line)) {
                    throw new GpuFileException(quoted(line) + " does not name a host and a GPU; use a plain host name");
                }
            }
        }
        return lines.toFile();
    }

    /**
     * Reads a file that lists at least one GPU. A byte-order mark, line endings, blank lines, outer blanks, letter case
     * and repeated lines make no difference.
     *
     * @throws GpuFileException if it is missing, unreadable, too large, empty or malformed
     */
    public static GpuFile read(Path file) {
        String text = contents(file).replace("\uFEFF", "").replace("\r\n", "\n").replace('\r', '\n');
        var lines = new Lines();
        int start = 0;
        for (int number = 1; start < text.length(); number++) {
            int end = text.indexOf('\n', start);
            end = end < 0 ? text.length() : end;
            String line = text.substring(start, end).replace('\u00A0', ' ').strip();
            if (!line.isEmpty() && !lines.add(line)) {
                throw new GpuFileException(
                        line.indexOf('\0') >= 0
                                ? file + " is not plain text (UTF-16, perhaps); save it as UTF-8"
                                : file + ", line " + number + ": " + quoted(line)
                                        + " is not of the form HOST-gpuN; list one GPU a line, as in node01-gpu0");
            }
            start = end + 1;
        }
        GpuFile read = lines.toFile();
        if (read.indicesByHost.isEmpty()) {
            throw new GpuFileException(file + " lists no GPU; " + ASK);
        }
        return read;
    }

    private static String contents(Path file) {
        // Unwrapped, the stream would seek on Java 17, which a pipe refuses.
        try (InputStream in = new DataInputStream(new FileInputStream(file.toFile()))) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new GpuFileException(file + " is over the limit of 16 MiB; check that it is the job's GPU file");
            }
            return new String(bytes, UTF_8);
        } catch (IOException e) {
            throw new GpuFileException(
                    Files.notExists(file)
                            ? file + " does not exist; a job has a GPU file only if it has GPUs, and under Torque only"
                                    + " on its first host: " + ASK
                            : "cannot read " + e.getMessage() + "; name a GPU file that you may read");
        }
    }

    private static String quoted(String line) {
        return "'" + (line.length() > MAX_SHOWN ? line.substring(0, MAX_SHOWN) + "..." : line) + "'";
    }

    /** Hosts in the order of their first lines, each with its indices in the file's order. */
    public Map<String, List<Integer>> indicesByHost() {
        return indicesByHost;
    }

    /** A listed host's indices, lowest first, as CUDA_VISIBLE_DEVICES has them. */
    public List<String> devicesOn(String host) {
        List<String> devices = new ArrayList<>();
        for (int index : new TreeSet<>(indicesByHost.getOrDefault(host, List.of()))) {
            devices.add(Integer.toString(index));
        }
        return devices;
    }

    /** The file's text, grouped by host. Scripts count its lines, so it has no others. */
    public String text() {
        var text = new StringBuilder();
        for (Map.Entry<String, List<Integer>> host : indicesByHost.entrySet()) {
            for (int index : host.getValue()) {
                text.append(host.getKey()).append(MARK).append(index).append('\n');
            }
        }
        return text.toString();
    }

    /** Gathers lines by host. */
    private static final class Lines {
        private final Map<String, List<Integer>> inOrder = new LinkedHashMap<>();
        private final Map<String, List<Integer>> anyCase = new HashMap<>();

        /** Returns false, and adds nothing, if the line is malformed. */
        boolean add(String line) {
            String lower = line.toLowerCase(Locale.ROOT);
            // The last mark, since a host's own name may hold one.
            int mark = lower.lastIndexOf(MARK);
            if (mark < 0 || !isHost(line.substring(0, Math.min(mark, line.length())))) {
                return false;
            }
            String digits = lower.substring(mark + MARK.length());
            if (digits.length() > MAX_INDEX_DIGITS || !Alphabet.DIGITS.spells(digits)) {
                return false;
            }
            String host = line.substring(0, mark);
            String key = host.toLowerCase(Locale.ROOT);
            List<Integer> indices = anyCase.get(key);
            if (indices == null) {
                indices = new ArrayList<>(2);
                anyCase.put(key, indices);
                inOrder.put(host, indices);
            }
            Integer index = Integer.valueOf(digits);
            if (!indices.contains(index)) {
                indices.add(index);
            }
            return true;
        }

        /** Names go on to shells and to ssh, so none may look like an option or hold anything special. */
        private static boolean isHost(String name) {
            return Alphabet.HOST_NAME.spells(name) && Character.isLetterOrDigit(name.charAt(0));
        }

        GpuFile toFile() {
            for (Map.Entry<String, List<Integer>> host : inOrder.entrySet()) {
                host.setValue(List.copyOf(host.getValue()));
            }
            return new GpuFile(inOrder);
        }
    }
}
