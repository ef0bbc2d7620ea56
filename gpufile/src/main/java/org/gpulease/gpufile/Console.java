package org.gpulease.gpufile;

/** How gpufile and gpu-mpirun tell of trouble, and end. */
public final class Console {
    public static final int FAILED = 1;
    public static final int MISUSED = 2;

    private Console() {}

    /** Writes one line to stderr, with nothing in it that a terminal would obey. */
    public static void say(String program, String message) {
        System.err.println(program + ": " + GpuFileException.printable(message));
    }

    /** Since Java 21, System.exit first starts the logging system, which takes nearly as long as starting the JVM. */
    public static void exit(int status) {
        System.out.flush();
        Runtime.getRuntime().halt(status);
    }
}
