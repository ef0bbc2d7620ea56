package org.gpulease.system.shell;

import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;

/** Makes up scripts from ways to get a value, to pass it on and to start a program. fixtures/soak/checker.c judges them. */
public final class MadeUpScripts {
    private static final List<String> SHELLS = List.of("bash", "dash", "zsh", "ksh");

    /** Each leaves the value in G. */
    private static final List<String> GETS = List.of(
            "G=$(gpu-free -n COUNT)",
            "G=$(gpu-free -n COUNT 2>/dev/null | tr -d x)",
            "G=$(./helper -n COUNT)",
            "G=$(sh -c './helper -n COUNT | cat')",
            "gpu-free -n COUNT >value.$$; read G <value.$$",
            "G=$(perl -e 'print `gpu-free -n COUNT | cat`')");

    /** What comes before the program, and the program. */
    private record Passing(String before, String program) {}

    private static final List<Passing> PASSINGS = List.of(
            new Passing("export CUDA_VISIBLE_DEVICES=$G", "./checker"),
            new Passing(":", "env CUDA_VISIBLE_DEVICES=$G ./checker"),
            new Passing(":", "./checker -g $G"),
            new Passing(":", "env -i ./checker -g $G"),
            new Passing("echo $G >value.$$.$turn", "./checker -f value.$$.$turn"));

    private static final List<String> LAUNCHES = List.of(
            "PROGRAM",
            "PROGRAM & wait",
            "nohup PROGRAM >/dev/null 2>&1 &",
            "(PROGRAM &)",
            "setsid -f PROGRAM",
            "(sleep 0.01; PROGRAM) &",
            "sh -c \"PROGRAM; :\" &",
            "tmux -S tmux.sock new-session -d \"CUDA_VISIBLE_DEVICES=$G PROGRAM\"");

    /** One script, which runs the checker this many times. */
    public record Script(Path file, int runs) {}

    private final TestNode node;
    private final Random random;
    private final int latestMillis;
    private int made;

    /** Puts the checker, its files and a tmux server on the node. */
    public MadeUpScripts(TestNode node, Random random, int latestMillis) {
        this.node = node;
        this.random = random;
        this.latestMillis = latestMillis;
        Launch.of("gcc", "-Wall", "-Werror", "-o", node.dir().resolve("checker"), Tree.fixture("soak/checker.c"))
                .succeed();
        List.of(cycles(), faults()).forEach(file -> Scratch.permit(Scratch.write(file, ""), "rw-rw-rw-"));
        Apps.on(node);
        Apps.startTmux(node);
    }

    /** It grows by a byte for each lease that the checker has run under. */
    public Path cycles() {
        return node.dir().resolve("cycles");
    }

    public Path faults() {
        return node.dir().resolve("faults");
    }

    public Script next() {
        int count = random.nextInt(4) == 0 ? 2 : 1;
        Passing passing = pick(PASSINGS);
        String program = "%s -l %d %d %d"
                .formatted(passing.program(), random.nextInt(latestMillis), count, random.nextInt(latestMillis));
        String turn = String.join(
                "\n",
                pick(GETS).replace("COUNT", Integer.toString(count)) + " || exit",
                passing.before(),
                pick(LAUNCHES).replace("PROGRAM", program));
        int runs = 1 + random.nextInt(3);
        String turns = String.join(" ", List.of("a", "b", "c").subList(0, runs));
        Path file = write("for turn in " + turns + "; do\n" + turn + "\ndone");
        if (random.nextInt(5) == 0) {
            // A wrapper that leases too, and leaves its GPUs to the script.
            String inner = Scratch.read(file).replace("'", "'\\''").replaceFirst("#!/usr/bin/env (\\w+)", "$1 -c '");
            Scratch.script(
                    file, "#!/bin/sh\nexport CUDA_VISIBLE_DEVICES=$(gpu-free -n %d)\n%s'\n:\n".formatted(count, inner));
        }
        return new Script(file, runs);
    }

    private Path write(String body) {
        return Scratch.script(
                node.dir().resolve("made-up/" + made++ + ".sh"),
                "#!/usr/bin/env " + pick(SHELLS) + "\n" + body + "\nexit 0\n");
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
