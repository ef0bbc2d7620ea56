package org.gpulease.torque.request;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The three resources that the gate rewrites, as the user gave them. A rewritten job carries them at the end of its
 * {@code gres=}, where {@code qstat -f} shows them and the prologue gets them:
 *
 * <pre>gres=matlab:1+gpulease;nodes=2:ppn=2:gpus=2;file=10gb</pre>
 */
public record Submission(Optional<String> nodes, Optional<String> gres, Optional<String> file) {
    /** The property of nodes that run gpulease, which takes the place of {@code gpus=} in a rewritten job. */
    public static final String READY_PROPERTY = "gpulease";

    /** A {@code file=} of 2^32 MB or more is the gate's count of GPUs, not a limit that a user set. */
    private static final long STAND_IN_BYTES = 1L << 52;

    private static final String MARK = "gpulease";
    private static final Pattern STORED =
            Pattern.compile("(?s)(?:(.*)\\+)?" + MARK + "(?:;nodes=([^;]*))?(?:;file=([^;]*))?");
    private static final Pattern SIZE = Pattern.compile("(?i)([0-9]{1,18})([kmgtpe]?)([bw]?)");

    /** The values as they stand on the job, rewritten or not. */
    public static Submission current(Map<String, String> resources) {
        return new Submission(
                given(resources.get("nodes")), given(resources.get("gres")), given(resources.get("file")));
    }

    private static Optional<String> given(@Nullable String value) {
        return Optional.ofNullable(value).map(String::strip).filter(text -> !text.isEmpty());
    }

    /** Whether these values carry others, as {@link #storedGres} writes them. */
    public boolean isRewritten() {
        return STORED.matcher(gres.orElse("")).matches();
    }

    /**
     * What the user asked for: these values with the gate's rewriting undone. A {@code nodes=} or {@code file=} that
     * the user has set since then wins over the stored one.
     *
     * @throws Failure if a later qalter left only a part of the request
     */
    public Submission original() {
        Matcher stored = STORED.matcher(gres.orElse(""));
        if (!stored.matches()) {
            return new Submission(nodes, gres, ownFile(file));
        }
        return new Submission(
                hasGatesNodes() ? checked(given(stored.group(2))) : nodes,
                given(stored.group(1)),
                hasGatesFile() ? given(stored.group(3)) : file);
    }

    private Optional<String> checked(Optional<String> storedNodes) {
        String now = nodes.orElseThrow();
        if (storedNodes.isPresent()
                && NodeSpec.parse(storedNodes.get()).slots()
                        != NodeSpec.parse(now).slots()) {
            throw GpuWords.refusal("nodes=" + now, "was changed and no longer says how many GPUs the job needs");
        }
        return storedNodes;
    }

    private Optional<String> ownFile(Optional<String> value) {
        return hasGatesFile() ? Optional.empty() : value;
    }

    boolean hasGatesNodes() {
        return nodes.map(NodeSpec::parse)
                .filter(spec -> !spec.hasGpus() && spec.labels().contains(READY_PROPERTY))
                .isPresent();
    }

    boolean hasGatesFile() {
        return fileBytes().orElse(0) >= STAND_IN_BYTES;
    }

    /** The {@code gres=} for a rewritten job, from which {@link #original} gets these values back. */
    public String storedGres() {
        return gres.map(own -> own + "+").orElse("")
                + MARK
                + nodes.map(value -> ";nodes=" + value).orElse("")
                + file.map(value -> ";file=" + value).orElse("");
    }

    /** {@code file=} in bytes, at most {@link Long#MAX_VALUE}. Torque's word is eight bytes. */
    public OptionalLong fileBytes() {
        Matcher size = SIZE.matcher(file.orElse("").toLowerCase(Locale.ROOT));
        if (!size.matches()) {
            return OptionalLong.empty();
        }
        int shift = (size.group(2).isEmpty() ? 0 : 10 + 10 * "kmgtpe".indexOf(size.group(2)))
                + (size.group(3).equals("w") ? 3 : 0);
        long number = Long.parseLong(size.group(1));
        return OptionalLong.of(shift < Long.numberOfLeadingZeros(number) ? number << shift : Long.MAX_VALUE);
    }
}
