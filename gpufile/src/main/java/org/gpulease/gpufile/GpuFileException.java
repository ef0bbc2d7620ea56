package org.gpulease.gpufile;

/** A GPU file that cannot be used. The message, one printable line, gives the cause and the remedy. */
public final class GpuFileException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String explanation;

    public GpuFileException(String explanation) {
        super(null, null, false, false);
        this.explanation = printable(explanation);
    }

    static String printable(String text) {
        // Notices are on gpu-mpirun's usual path, where a regular expression is too slow to load.
        return Alphabet.PLAIN_TEXT.spells(text) ? text : text.replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?");
    }

    @Override
    public String getMessage() {
        return explanation;
    }
}
