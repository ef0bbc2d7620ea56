package org.gpulease.gpufile.mpi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.gpulease.gpufile.GpuFileException;

/** The usual questions, which bin/gpu-mpirun asks while the JVM starts. Each answer comes on a pipe. */
enum AskedAhead {
    /** {@code mpirun --version}. */
    MPIRUN_VERSION(3),
    /** {@code gpulease status --json}, in a job. */
    STATUS(4);

    private final int descriptor;

    AskedAhead(int descriptor) {
        this.descriptor = descriptor;
    }

    /** Empty if the program gave none. It can be read once. */
    String answer() {
        // Unwrapped, the stream would seek on Java 17, which a pipe refuses.
        try (InputStream in = new DataInputStream(new FileInputStream("/proc/self/fd/" + descriptor))) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new GpuFileException("cannot read " + e.getMessage() + "; mount /proc");
        }
    }
}
