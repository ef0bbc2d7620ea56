package org.gpulease.system.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;

/** Puts the stand-in programs where a node's users can run them, and tells those programs when to go on. */
public final class Apps {
    private Apps() {}

    public static TestNode on(TestNode node) {
        for (String name : List.of("app", "gpu-app")) {
            Scratch.script(node.dir().resolve(name), Scratch.read(Tree.fixture("shell/" + name)));
        }
        Scratch.script(node.dir().resolve("helper"), "#!/bin/sh\nvalue=$(gpu-free \"$@\")\necho $value\n");
        Scratch.permit(Scratch.write(node.dir().resolve("opened"), ""), "rw-rw-rw-");
        return node;
    }

    /** A server at tmux.sock, which ends with the node. */
    static void startTmux(TestNode node) {
        node.user("tmux", "-S", "tmux.sock", "-D").env("SHELL", "/bin/sh").start();
        Eventually.holds(() -> assertThat(node.dir().resolve("tmux.sock")).exists());
    }

    static void open(TestNode node, String name) {
        Scratch.write(node.dir().resolve(name + ".open"), "");
    }

    public static void stop(TestNode node, String name) {
        Scratch.write(node.dir().resolve(name + ".stop"), "");
    }

    /** Waits until this many runs of gpu-app have opened a GPU, and gives their lines. */
    static List<String> opened(TestNode node, int count) {
        Eventually.holds(() -> assertThat(lines(node)).hasSizeGreaterThanOrEqualTo(count));
        return lines(node);
    }

    private static List<String> lines(TestNode node) {
        return Scratch.read(node.dir().resolve("opened")).lines().toList();
    }
}
