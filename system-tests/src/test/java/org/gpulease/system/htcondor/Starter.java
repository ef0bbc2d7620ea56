package org.gpulease.system.htcondor;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;

/** A pretend condor_starter with one job, which makes the calls that the real one makes. */
final class Starter {
    static final Path HOOKS = Tree.HOME.resolve("libexec/htcondor");

    private final Path dir;
    private final Running process;
    private int calls;

    /**
     * Starts one as the daemon's user.
     *
     * @param more lines for the job's ad
     */
    static Starter of(TestNode node, int cluster, String assigned, String... more) {
        return new Starter(node, "condor_starter", launch -> launch, cluster, assigned, more);
    }

    Starter(TestNode node, String name, UnaryOperator<Launch> adjust, int cluster, String assigned, String... more) {
        dir = node.dir().resolve("dir_" + UUID.randomUUID());
        Path ad = Scratch.write(dir.resolve(".job.ad"), """
                Cmd = "/home/a b/train.sh"
                ClusterId = %d
                Environment = "ClusterId = 99"
                ProcId = 0
                %s
                """.formatted(cluster, String.join("\n", more)));
        Scratch.permit(dir, "rwxrwxrwx");
        Launch.of("cp", "/bin/bash", dir.resolve(name)).succeed();
        Path script = Scratch.write(dir.resolve("script"), Scratch.read(Tree.fixture("htcondor/starter")));
        process = adjust.apply(node.admin(dir.resolve(name), script, dir, Launch.USER))
                .env("_CONDOR_JOB_AD", ad)
                .env("_CONDOR_SLOT", "slot" + cluster)
                .env("_CONDOR_AssignedGPUs", assigned)
                .env("CUDA_VISIBLE_DEVICES", assigned)
                .start();
    }

    /** Runs a command line as its child. */
    Result run(String line) {
        process.type(line);
        calls++;
        int status = Integer.parseInt(process.awaitLines(calls).get(calls - 1));
        return new Result(status, Scratch.read(dir.resolve("out")), Scratch.read(dir.resolve("err")));
    }

    Result prepare() {
        return run(HOOKS.resolve("prepare-job").toString());
    }

    /** Runs a job's script through the wrapper. */
    Result job(String script) {
        return run(HOOKS.resolve("job-wrapper") + " bash " + Scratch.write(dir.resolve("job"), script));
    }

    /** Starts a child that lives until the starter is closed. */
    void begin(String wrapper) {
        Path started = dir.resolve("started");
        process.type(wrapper + " sh -c ': >" + started + "; exec sleep 600'");
        Eventually.holds(() -> assertThat(started).exists());
    }

    void close() {
        process.close();
    }

    Result exit() {
        return run(HOOKS.resolve("job-exit") + " exit");
    }

    void kill() {
        process.kill();
    }
}
