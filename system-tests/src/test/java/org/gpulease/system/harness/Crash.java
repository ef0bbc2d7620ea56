package org.gpulease.system.harness;

import java.nio.file.Path;

/** fixtures/shell/crash.c, which kills a program at a chosen step. */
public final class Crash {
    private static final Path LIBRARY = Tree.SHARED.resolve("crash.so");

    static {
        Launch.of("gcc", "-Wall", "-Werror", "-shared", "-fPIC", "-o", LIBRARY, Tree.fixture("shell/crash.c"), "-ldl")
                .succeed();
    }

    private Crash() {}

    /** For LD_PRELOAD. */
    public static Path library() {
        return LIBRARY;
    }
}
