package org.gpulease.system.shell;

import java.util.List;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;

/** Puts the stand-in programs where a node's users can run them, as ./app and ./cuda-app. */
public final class Apps {
    private Apps() {}

    public static TestNode on(TestNode node) {
        for (String name : List.of("app", "cuda-app")) {
            Scratch.script(node.dir().resolve(name), Scratch.read(Tree.fixture("shell/" + name)));
        }
        return node;
    }

    static void stop(TestNode node, String name) {
        Scratch.write(node.dir().resolve(name + ".stop"), "");
    }
}
