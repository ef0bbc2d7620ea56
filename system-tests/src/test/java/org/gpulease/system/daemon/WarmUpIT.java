package org.gpulease.system.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.Test;

class WarmUpIT {
    @Test
    void warmingUpLeavesNoTraceAndTouchesNoRealGpu() {
        try (var node = new TestNode(2).flags("--warm-up", true).start()) {
            Running holder = node.hold("");
            node.daemon().awaitErr("ready");
            assertThat(node.daemon().err())
                    .doesNotContain("warm up")
                    .containsOnlyOnce("leased GPU")
                    .containsOnlyOnce("found");
            assertThat(node.runDir().resolve("warm")).doesNotExist();
            assertThat(node.gpus().modes()).containsExactly("exclusive_process", "default");
            holder.finish();
            node.awaitClean();
        }
    }
}
