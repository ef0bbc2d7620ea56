package org.gpulease.gpufile;

/** Why gpufile or gpu-mpirun cannot go on. The message, one printable line, gives the cause and the remedy. */
public final class GpuFileException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int status;

    public GpuFileException(String explanation) {
        this(Console.FAILED, explanation);
    }

    public GpuFileException(int status, String explanation) {
        super(printable(explanation), null, false, false);
        this.status = status;
    }

    public int status() {
        return status;
    }

    static String printable(String text) {
        // Notices are on gpu-mpirun's usual path, where a regular expression is too slow to load.
        return Alphabet.PLAIN_TEXT.spells(text) ? text : text.replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?");
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
