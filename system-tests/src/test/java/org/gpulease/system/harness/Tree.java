package org.gpulease.system.harness;

import java.nio.file.Path;

/**
 * The built tree, copied to where any user can run it. The copy lacks the linked runtime, so that its programs run on
 * the same Java as the tests, unless those are given -Dgpulease.bundled.
 */
public final class Tree {
    /** The checkout. */
    public static final Path SOURCE =
            Path.of(System.getProperty("gpulease.root")).toAbsolutePath().normalize();

    /** Holds the copy and compiled fixtures for as long as the tests run. */
    public static final Path SHARED = Scratch.create();

    public static final Path HOME = SHARED.resolve("gpulease");

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> Scratch.delete(SHARED)));
        Launch.of("cp", "-a", SOURCE.resolve("packaging/target/gpulease"), HOME).succeed();
        if (!Boolean.getBoolean("gpulease.bundled")) {
            Scratch.delete(HOME.resolve("runtime"));
        }
    }

    private Tree() {}

    public static Path bin(String name) {
        return HOME.resolve("bin").resolve(name);
    }

    /** A file of system-tests/src/test/fixtures. */
    public static Path fixture(String name) {
        return SOURCE.resolve("system-tests/src/test/fixtures").resolve(name);
    }
}
