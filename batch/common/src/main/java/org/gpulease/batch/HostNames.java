package org.gpulease.batch;

import java.util.List;
import java.util.Optional;

/** Hosts go by short and by long names. */
public final class HostNames {
    private HostNames() {}

    /** A name matches itself with a domain added, but names in two domains differ. */
    public static boolean same(String one, String other) {
        return one.equalsIgnoreCase(other) || isLongFor(one, other) || isLongFor(other, one);
    }

    /** The host of this very name; failing that, the first that is the {@link #same}. */
    public static Optional<String> find(String name, List<String> hosts) {
        return hosts.stream()
                .filter(name::equalsIgnoreCase)
                .findFirst()
                .or(() -> hosts.stream().filter(host -> same(host, name)).findFirst());
    }

    private static boolean isLongFor(String longName, String shortName) {
        return longName.regionMatches(true, 0, shortName + ".", 0, shortName.length() + 1);
    }
}
