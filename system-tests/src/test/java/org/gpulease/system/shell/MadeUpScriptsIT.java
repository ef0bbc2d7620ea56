package org.gpulease.system.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.shell.MadeUpScripts.Script;
import org.junit.jupiter.api.Test;

/** Seeded scripts, more at once than there are GPUs, whose programs open their GPUs late. SCRIPTS_SEED chooses others. */
class MadeUpScriptsIT {
    static final long SEED = Long.parseLong(System.getenv().getOrDefault("SCRIPTS_SEED", "1"));
    static final int ROUNDS = Integer.parseInt(System.getenv().getOrDefault("SCRIPTS_ROUNDS", "6"));

    @Test
    void noGpuIsGivenTwiceNobodyWaitsForEverAndNoLeaseIsLeft() {
        try (TestNode node = new TestNode(4).start()) {
            var maker = new MadeUpScripts(node, new Random(SEED), 300);
            long runs = 0;
            for (int round = 0; round < ROUNDS; round++) {
                List<Script> scripts = Stream.generate(maker::next).limit(8).toList();
                List<Running> running = scripts.stream()
                        .map(script -> node.user(script.file()).start())
                        .toList();
                running.forEach(Running::succeed);
                runs += scripts.stream().mapToInt(Script::runs).sum();
                long expected = runs;
                String texts = "round " + round + " of seed " + SEED + ": "
                        + scripts.stream()
                                .map(script -> Scratch.read(script.file()))
                                .toList()
                        + running.stream().map(Running::err).toList();
                Eventually.holds(() ->
                        assertThat(maker.cycles().toFile().length()).as(texts).isEqualTo(expected));
                assertThat(Scratch.read(maker.faults())).as(texts).isEmpty();
                Eventually.holds(
                        Duration.ofSeconds(30),
                        () -> assertThat(node.states()).as(texts).containsOnly("free"));
            }
            node.awaitClean();
        }
    }
}
