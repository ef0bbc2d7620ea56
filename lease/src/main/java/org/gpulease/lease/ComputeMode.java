package org.gpulease.lease;

import java.util.Locale;

/** How many processes the driver lets onto a GPU. */
public enum ComputeMode {
    DEFAULT,
    EXCLUSIVE_PROCESS,
    PROHIBITED;

    /** The name that users type and see. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    public static ComputeMode named(String name) {
        return valueOf(name.toUpperCase(Locale.ROOT));
    }
}
