package org.gpulease.gpufile;

import java.util.OptionalInt;

/** The gpufile program. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        System.exit(run(arguments));
    }

    private static int run(String[] arguments) {
        var command = new GpuFileCommand();
        OptionalInt ended = OptionalInt.empty();
        if (!readPlainly(arguments, command)) {
            command = new GpuFileCommand();
            ended = Usage.parse(command, false, arguments);
        }
        if (ended.isEmpty() && command.misuse().isPresent()) {
            ended = OptionalInt.of(Usage.complain("gpufile", command.misuse().get()));
        }
        int status = ended.isPresent() ? ended.getAsInt() : answer(command);
        if (status != 0) {
            System.out.print(command.showing(GpuFileCommand.NO_GPU));
        }
        return status;
    }

    private static int answer(GpuFileCommand command) {
        try {
            System.out.print(command.answer());
            return 0;
        } catch (GpuFileException e) {
            Usage.say("gpufile", e.getMessage());
            return Usage.FAILED;
        }
    }

    /** Reads the usual command lines without picocli, which takes several times as long to load as the JVM does. */
    private static boolean readPlainly(String[] arguments, GpuFileCommand command) {
        for (int i = 0; i < arguments.length; i++) {
            boolean valued = i + 1 < arguments.length && !arguments[i + 1].startsWith("-");
            if (valued && arguments[i].equals("--file") && command.file == null) {
                command.file = arguments[++i];
            } else if (valued && arguments[i].equals("--host") && command.host == null) {
                command.host = arguments[++i];
            } else if (valued && arguments[i].equals("--shell") && command.shell == null) {
                command.shell = arguments[++i];
            } else if (arguments[i].equals("--slots") && !command.slots) {
                command.slots = true;
            } else if (GpuFileCommand.QUERIES.contains(arguments[i]) && command.query.isEmpty()) {
                command.query = arguments[i];
            } else {
                return false;
            }
        }
        return !command.query.isEmpty();
    }
}
