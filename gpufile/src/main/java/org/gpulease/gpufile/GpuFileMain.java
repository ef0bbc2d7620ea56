package org.gpulease.gpufile;

import java.util.List;
import java.util.OptionalInt;

/** The gpufile program. */
public final class GpuFileMain {
    private GpuFileMain() {}

    public static void main(String[] arguments) {
        var command = new GpuFileCommand();
        OptionalInt ended = command.readPlainly(List.of(arguments))
                ? OptionalInt.empty()
                : AnyArguments.parse(command, false, arguments);
        int status = ended.isPresent() ? ended.getAsInt() : answer(command);
        if (status != 0) {
            System.out.print(new Query(command).afterFailure());
        }
        Console.exit(status);
    }

    private static int answer(GpuFileCommand command) {
        if (command.misuse().isPresent()) {
            return AnyArguments.complain("gpufile", command.misuse().get());
        }
        try {
            System.out.print(new Query(command).text());
            return 0;
        } catch (GpuFileException e) {
            Console.say("gpufile", e.getMessage());
            return Console.FAILED;
        }
    }
}
