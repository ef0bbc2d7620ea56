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
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.gpulease.lease.Capability;
import org.gpulease.lease.Gpu;
import org.jspecify.annotations.Nullable;

/** Simulated nodes as data. A user's file has the form of one profile in profiles.json. */
final class Profiles {
    private static final String EXAMPLE =
            "{\"gpus\": [{\"count\": 4, \"name\": \"Tesla V100\", \"memoryMib\": 16384, \"capability\": \"7.0\"}]}";
    private static final List<String> GPU_KEYS = List.of("count", "name", "memoryMib", "capability", "minor");
    private static final Pattern CAPABILITY = Pattern.compile("(\\d{1,3})\\.(\\d{1,3})");
    private static final int MOST_BYTES = 1 << 20;

    /** The driver has this many minor numbers for GPUs. */
    private static final int MOST_GPUS = 248;

    private final String source;
    private final List<Gpu> gpus = new ArrayList<>();

    private Profiles(String source) {
        this.source = source;
    }

    static List<Gpu> load(String nameOrFile) throws DriverException {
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

    private List<Gpu> gpusOf(@Nullable Object profile) throws DriverException {
        if (!(fields(profile, "the profile", List.of("gpus")).get("gpus") instanceof List<?> entries)) {
            throw malformed("it has no list of \"gpus\"");
        }
        for (Object entry : entries) {
            add(fields(entry, "GPU " + gpus.size(), GPU_KEYS));
        }
        return List.copyOf(gpus);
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
        for (int minor : IntStream.range(first, first + count).toArray()) {
            if (gpus.stream().anyMatch(gpu -> gpu.minor() == minor)) {
                throw malformed("two GPUs have the minor number " + minor);
            }
            String uuid = "GPU-" + UUID.nameUUIDFromBytes((gpus.size() + name.strip()).getBytes(UTF_8));
            gpus.add(new Gpu(gpus.size(), uuid, minor, name.strip(), memoryBytes, capability));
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
}
