package org.gpulease.node.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.jr.ob.JSON;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.lease.Capability;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Topology;
import org.gpulease.node.proc.CpuList;
import org.jspecify.annotations.Nullable;

/** Simulated nodes as data. A user's file has the form of one profile in profiles.json. */
final class Profiles {
    private static final String EXAMPLE =
            "{\"gpus\": [{\"count\": 4, \"name\": \"Tesla V100\", \"memoryMib\": 16384, \"capability\": \"7.0\"}]}";
    private static final List<String> GPU_KEYS =
            List.of("count", "name", "memoryMib", "capability", "minor", "cpus", "mig");
    private static final Pattern CAPABILITY = Pattern.compile("(\\d{1,3})\\.(\\d{1,3})");
    private static final int MOST_BYTES = 1 << 20;

    /** The driver has this many minor numbers for GPUs. */
    private static final int MOST_GPUS = 248;

    private final String source;
    private final List<Gpu> gpus = new ArrayList<>();

    private final Map<Integer, List<Gpu>> instances = new HashMap<>();
    private final Map<Integer, Set<Integer>> cpus = new HashMap<>();
    private final Map<List<Integer>, Topology.PciRoute> routes = new HashMap<>();
    private final Map<List<Integer>, Integer> nvlinks = new HashMap<>();

    private Profiles(String source) {
        this.source = source;
    }

    static Profile load(String nameOrFile) throws DriverException {
        Map<String, Object> builtIn = builtIn();
        var profile = new Profiles(nameOrFile);
        for (Map.Entry<String, Object> known : builtIn.entrySet()) {
            if (known.getKey().equalsIgnoreCase(nameOrFile.strip())) {
                return profile.gpusOf(known.getValue());
            }
        }
        if (!new File(nameOrFile).isFile()) {
            throw profile.refusal("it is neither a file nor a built-in profile; name a JSON file, or one of "
                    + String.join(", ", builtIn.keySet()));
        }
        return profile.gpusOf(profile.readFile());
    }

    static Map<String, Object> builtIn() {
        try {
            return JSON.std.mapFrom(requireNonNull(Profiles.class.getResource("profiles.json")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private @Nullable Object readFile() throws DriverException {
        var file = new File(source);
        if (file.length() > MOST_BYTES) {
            throw malformed("it is over 1 MiB");
        }
        try (JsonParser parser = JSON.std.createParser(file)) {
            Object profile = JSON.std.anyFrom(parser);
            if (parser.nextToken() != null) {
                throw malformed("text follows the profile's end");
            }
            return profile;
        } catch (JsonProcessingException e) {
            String line =
                    e.getLocation() == null ? "" : " at line " + e.getLocation().getLineNr();
            throw malformed("bad JSON" + line + ": " + e.getOriginalMessage().replaceFirst("(?s) \\(.*", ""));
        } catch (IOException e) {
            throw refusal(e.getMessage() + "; name a JSON file that can be read");
        }
    }

    private Profile gpusOf(@Nullable Object profile) throws DriverException {
        Map<?, ?> node = fields(profile, "the profile", List.of("gpus", "links"));
        if (!(node.get("gpus") instanceof List<?> entries)) {
            throw malformed("it has no list of \"gpus\"");
        }
        for (Object entry : entries) {
            add(fields(entry, "GPU " + gpus.size(), GPU_KEYS));
        }
        if (!(Objects.requireNonNullElse(node.get("links"), List.of()) instanceof List<?> links)) {
            throw malformed("its \"links\" are not a list");
        }
        for (Object link : links) {
            connect(fields(link, "a link", List.of("gpus", "route", "nvlinks")));
        }
        Map<Integer, Map<Integer, Integer>> scores = new HashMap<>();
        for (List<Integer> pair : pairs(IntStream.range(0, gpus.size()).boxed().toList())) {
            int score = routes.getOrDefault(pair, Topology.PciRoute.SYS).scoreWith(nvlinks.getOrDefault(pair, 0));
            scores.computeIfAbsent(pair.get(0), index -> new HashMap<>()).put(pair.get(1), score);
        }
        return new Profile(List.copyOf(gpus), instances, new Topology(scores, cpus));
    }

    /** Gives every pair of a link's GPUs its route, its NVLinks or both. A later link wins. */
    private void connect(Map<?, ?> link) throws DriverException {
        if (!(link.get("gpus") instanceof List<?> ends)
                || !ends.stream().allMatch(end -> end instanceof Integer index && index >= 0 && index < gpus.size())) {
            throw malformed("a link needs \"gpus\", a list of the profile's indices");
        }
        String name = String.valueOf(link.get("route")).strip();
        Optional<Topology.PciRoute> route = Stream.of(Topology.PciRoute.values())
                .filter(known -> known.name().equalsIgnoreCase(name))
                .findAny();
        if (link.containsKey("route") && route.isEmpty()) {
            throw malformed("a link's \"route\" must be one of " + Arrays.toString(Topology.PciRoute.values()));
        }
        if (!(Objects.requireNonNullElse(link.get("nvlinks"), 0) instanceof Integer count) || count < 0 || count > 36) {
            throw malformed("a link's \"nvlinks\" must be a whole number up to 36");
        }
        for (List<Integer> pair :
                pairs(ends.stream().map(Integer.class::cast).distinct().toList())) {
            route.ifPresent(given -> routes.put(pair, given));
            if (link.containsKey("nvlinks")) {
                nvlinks.put(pair, count);
            }
        }
    }

    private static List<List<Integer>> pairs(List<Integer> indices) {
        return indices.stream()
                .flatMap(one -> indices.stream().filter(other -> other > one).map(other -> List.of(one, other)))
                .toList();
    }

    /** Adds an entry's GPUs, whose minor numbers count up from the one given, or else are their indices. */
    private void add(Map<?, ?> entry) throws DriverException {
        if (!(entry.get("name") instanceof String name) || !name.matches("[ -~]*[!-~][ -~]*")) {
            throw malformed("GPU " + gpus.size() + " needs a \"name\" in printable ASCII");
        }
        Matcher version =
                CAPABILITY.matcher(String.valueOf(entry.get("capability")).strip());
        if (!version.matches()) {
            throw malformed("GPU " + gpus.size() + " needs a \"capability\" such as \"7.0\"");
        }
        var capability = new Capability(Integer.parseInt(version.group(1)), Integer.parseInt(version.group(2)));
        long memoryBytes = (long) number(entry, "memoryMib", 1, Integer.MAX_VALUE) << 20;
        int count = entry.containsKey("count") ? number(entry, "count", 1, MOST_GPUS) : 1;
        int first = entry.containsKey("minor") ? number(entry, "minor", 0, MOST_GPUS - 1) : gpus.size();
        if (first + count > MOST_GPUS) {
            throw malformed("a node has at most " + MOST_GPUS + " GPUs, with minor numbers below that");
        }
        String near = String.valueOf(entry.get("cpus"));
        if (entry.containsKey("cpus") && !CpuList.isValid(near)) {
            throw malformed("GPU " + gpus.size() + " needs \"cpus\" such as \"0-19,40-59\"");
        }
        int parts = entry.containsKey("mig") ? number(entry, "mig", 1, 7) : 0;
        // As on an A100: the largest equal instances of seven slices of compute, and eight of memory.
        int slices = 7 / Math.max(parts, 1);
        long instanceBytes = memoryBytes / 8 * (slices < 3 ? slices : slices + 1);
        String migProfile = slices + "g." + (long) Math.ceil(instanceBytes / (double) (1L << 30)) + "gb";
        for (int minor : IntStream.range(first, first + count).toArray()) {
            if (gpus.stream().anyMatch(gpu -> gpu.minor() == minor)) {
                throw malformed("two GPUs have the minor number " + minor);
            }
            String uuid = "GPU-" + UUID.nameUUIDFromBytes((gpus.size() + name.strip()).getBytes(UTF_8));
            int index = gpus.size();
            gpus.add(new Gpu(index, uuid, minor, name.strip(), memoryBytes, capability));
            cpus.put(index, CpuList.parse(near));
            instances.put(
                    index,
                    IntStream.range(0, parts)
                            .mapToObj(slot -> new Gpu(
                                    Gpu.instanceIndex(index, slot),
                                    "MIG-" + UUID.nameUUIDFromBytes((uuid + slot).getBytes(UTF_8)),
                                    minor,
                                    name.strip() + " MIG " + migProfile,
                                    instanceBytes,
                                    capability))
                            .toList());
        }
    }

    private Map<?, ?> fields(@Nullable Object value, String what, List<String> keys) throws DriverException {
        if (!(value instanceof Map<?, ?> fields)) {
            throw malformed(what + " is not a JSON object");
        }
        for (Object key : fields.keySet()) {
            if (!keys.contains(key.toString())) {
                throw malformed("%s has the key \"%s\", which is none of %s".formatted(what, key, keys));
            }
        }
        return fields;
    }

    private int number(Map<?, ?> entry, String key, int least, int most) throws DriverException {
        if (entry.get(key) instanceof Integer number && number >= least && number <= most) {
            return number;
        }
        throw malformed("GPU %d needs a whole number from %d to %d as \"%s\"".formatted(gpus.size(), least, most, key));
    }

    private DriverException malformed(String cause) {
        return refusal(cause + "; write it like " + EXAMPLE);
    }

    private DriverException refusal(String causeAndRemedy) {
        return new DriverException("cannot simulate '%s': %s".formatted(source, causeAndRemedy));
    }

    /**
     * A simulated node.
     *
     * @param instances the MIG instances of the GPUs that are split, by index
     */
    record Profile(List<Gpu> gpus, Map<Integer, List<Gpu>> instances, Topology topology) {}
}
