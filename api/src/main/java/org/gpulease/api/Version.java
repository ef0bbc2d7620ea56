package org.gpulease.api;

/** Which release this is. */
public final class Version {
    public static final String NUMBER =
            String.valueOf(Version.class.getPackage().getImplementationVersion());

    /** What {@code --version} prints. */
    public static final String LINE = "gpulease " + NUMBER;

    private Version() {}
}
