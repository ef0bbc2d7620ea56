package org.gpulease.gpufile.mpi;

import static org.gpulease.gpufile.mpi.MpirunCommand.NAME;

import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import org.gpulease.gpufile.AnyArguments;
import org.gpulease.gpufile.Console;
import org.gpulease.gpufile.GpuFileException;

/** The part of gpu-mpirun that is Java. It writes a launch script, which bin/gpu-mpirun carries out. */
public final class MpirunMain {
    /** The arguments before the user's: our tree, the host file to write and the launch script to write. */
    private static final int OURS = 3;

    private MpirunMain() {}

    public static void main(String[] arguments) {
        var command = new MpirunCommand();
        String[] users = Arrays.copyOfRange(arguments, OURS, arguments.length);
        OptionalInt ended =
                command.readPlainly(List.of(users)) ? OptionalInt.empty() : AnyArguments.parse(command, true, users);
        Console.exit(ended.isPresent() ? ended.getAsInt() : writeScript(command, arguments));
    }

    private static int writeScript(MpirunCommand command, String[] arguments) {
        int programPosition = arguments.length - OURS - command.command.size() + 1;
        try {
            Path home = Path.of(arguments[0]).toRealPath();
            new LaunchPlanner(command, home, new DaemonCommands(home.resolve("bin")))
                    .write(arguments[1], arguments[2], programPosition);
            return 0;
        } catch (GpuFileException e) {
            Console.say(NAME, e.getMessage());
            return e.status();
        } catch (InvalidPathException e) {
            Console.say(NAME, "cannot open " + e.getInput() + " in this locale; use a plain name");
        } catch (IOException e) {
            Console.say(NAME, "cannot write a temporary file (" + e.getMessage() + "); make room, or set TMPDIR");
        }
        return Console.FAILED;
    }
}
