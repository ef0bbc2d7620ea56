package org.gpulease.host;

import java.net.URI;
import java.nio.file.Path;

/** Where this program is installed. */
public final class Installation {
    private Installation() {}

    /** The directory that has bin, lib and libexec. */
    public static Path tree() {
        Path jar = Path.of(URI.create(Installation.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toString()));
        return jar.resolveSibling("..").normalize();
    }
}
