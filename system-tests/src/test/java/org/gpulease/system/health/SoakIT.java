package org.gpulease.system.health;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.gpulease.system.shell.MadeUpScripts;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Many leases through the real commands while callers, relays and the daemon are killed and GPUs fail. Each lease's
 * program is the judge: see fixtures/soak/checker.c. SOAK_CYCLES and SOAK_SEED choose a longer or another run.
 */
class SoakIT {
    static final int CYCLES = Integer.parseInt(System.getenv().getOrDefault("SOAK_CYCLES", "1200"));
    static final long SEED = Long.parseLong(System.getenv().getOrDefault("SOAK_SEED", "1"));
    static final int GPUS = 4;

    record Footprint(long residentMib, long threads, long descriptors) {}

    final TestNode node = new TestNode(GPUS).flags("--linger", "5s");
    final Random random = new Random(SEED);
    final Map<String, Integer> mishaps = new TreeMap<>();
    final MadeUpScripts scripts = new MadeUpScripts(node, random, 40);
    final Path cycles = scripts.cycles();
    final Path faults = scripts.faults();

    @AfterEach
    void stopNode() {
        // If the soak stalled, this says on whom.
        System.out.print(node.admin("gpulease", "status").run().out());
        node.close();
    }

    @Test
    void noDoubleGrantNoLeakAndNoWrongMode() {
        IntStream.range(0, 500).forEach(i -> scripts.next());
        Scratch.script(node.dir().resolve("worker"), Scratch.read(Tree.fixture("soak/worker")));
        node.start();

        // A restart would hide a leak, so the second half has none.
        work(CYCLES / 2, true);
        work(CYCLES * 6 / 10, false);
        Footprint early = footprint();
        work(CYCLES, false);
        Footprint late = footprint();

        System.out.printf(
                "Soak: %d cycles, seed %d, %s; early %s, late %s%n",
                cycles.toFile().length(), SEED, mishaps, early, late);
        assertThat(mishaps).containsKeys("daemon killed", "caller killed", "GPU fault");
        assertThat(late.descriptors()).isLessThanOrEqualTo(early.descriptors());
        assertThat(late.threads()).isLessThanOrEqualTo(early.threads() + 4);
        assertThat(late.residentMib()).isLessThanOrEqualTo(early.residentMib() + 16);
    }

    void work(int untilCycles, boolean killsDaemon) {
        Path stop = node.dir().resolve("stop");
        Scratch.delete(stop);
        List<Running> workers = IntStream.range(0, 6)
                .mapToObj(i -> node.user("./worker", random.nextInt(30_000)).start())
                .toList();
        long nextRestart = killsDaemon ? 0 : Long.MAX_VALUE;
        for (long done = cycles.toFile().length();
                done < untilCycles;
                done = cycles.toFile().length()) {
            long before = done;
            Eventually.holds(
                    () -> assertThat(cycles.toFile().length()).as("progress").isGreaterThan(before + 15));
            assertThat(Scratch.read(faults)).isEmpty();
            if (done >= nextRestart) {
                count("daemon killed");
                node.daemon().kill();
                node.start();
                nextRestart = done + random.nextInt(Math.min(CYCLES / 4, 5000));
            } else if (random.nextInt(5) == 0) {
                failAGpu();
            } else {
                killACaller(workers.get(random.nextInt(workers.size())));
            }
        }
        Scratch.write(stop, "");
        workers.forEach(Running::finish);
        node.awaitClean();
        assertThat(Scratch.read(faults)).isEmpty();
    }

    /** A shell, a relay, its socat or a program. */
    void killACaller(Running worker) {
        List<ProcessHandle> victims =
                ProcessHandle.of(worker.pid()).orElseThrow().descendants().toList();
        if (!victims.isEmpty() && victims.get(random.nextInt(victims.size())).destroyForcibly()) {
            count("caller killed");
        }
    }

    void failAGpu() {
        count("GPU fault");
        int index = random.nextInt(GPUS);
        int kind = random.nextInt(4);
        if (kind == 0) {
            Scratch.write(node.gpus().file(index, "xids"), "48");
        } else {
            node.gpus().setFault(index, List.of("15", "999", "hang").get(kind - 1));
        }
        node.states();
        node.gpus().setFault(index, "");
        Eventually.holds(() -> {
            node.admin("gpulease", "resume", index).succeed();
            assertThat(node.gpus().file(index, "xids")).doesNotExist();
        });
    }

    void count(String mishap) {
        mishaps.merge(mishap, 1, Integer::sum);
    }

    Footprint footprint() {
        String process = "/proc/" + node.daemon().pid();
        long pages = Long.parseLong(Scratch.read(Path.of(process, "statm")).split(" ", -1)[1]);
        // The least of several looks, since the daemon opens files as it reads its GPUs.
        long descriptors = IntStream.range(0, 200)
                .map(look -> new File(process, "fd").list().length)
                .min()
                .orElseThrow();
        return new Footprint(pages / 256, new File(process, "task").list().length, descriptors);
    }
}
