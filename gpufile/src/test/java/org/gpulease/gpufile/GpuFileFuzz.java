package org.gpulease.gpufile;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A job's GPU file. */
public final class GpuFileFuzz {
    private static final Path FILE = Path.of(System.getProperty("java.io.tmpdir"), "gpus");

    private GpuFileFuzz() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        GpuFile read;
        try {
            read = GpuFile.read(Files.write(FILE, input));
        } catch (GpuFileException refusal) {
            return;
        }
        assertEquals(read.text(), GpuFile.of(read.indicesByHost()).text());
        assertEquals(
                read.indicesByHost(),
                GpuFile.read(Files.writeString(FILE, read.text())).indicesByHost());
    }
}
