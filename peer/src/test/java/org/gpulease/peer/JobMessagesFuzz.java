package org.gpulease.server.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.gpulease.api.Failure;
import org.gpulease.api.Share;
import org.gpulease.lease.ProcessId;
import org.gpulease.server.store.StoredFilesFuzz;

/** Orders, answers and job records: whatever passes its check must be fit for use. */
public final class JobMessagesFuzz {
    private JobMessagesFuzz() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        String text = new String(input, UTF_8);
        StoredFilesFuzz.reread(Order.class, text, Order::checked).ifPresent(JobMessagesFuzz::use);
        StoredFilesFuzz.reread(JobRecord.class, text, JobRecord::checked).ifPresent(record -> use(record.run()));
        StoredFilesFuzz.reread(Answer.class, text, Answer::checked).ifPresent(JobMessagesFuzz::use);
    }

    private static void use(Order order) {
        use(order.run());
        assertNotNull(order.action());
        assertNotNull(order.terms().computeMode());
        assertNotNull(order.terms().filter(order.indices()).model());
        assertNotNull(JobRecord.of(order.run(), order.host()).reserved(order).checked());
    }

    private static void use(JobRun run) {
        assertTrue(run.sameAs(run));
        assertNotNull(ProcessId.parse(run.session()));
        run.hosts().forEach(host -> assertNotNull(host.name()));
    }

    private static void use(Answer offer) {
        for (Share share : List.of(new Share.Allocated(2), new Share.Adopted(List.of(1), true))) {
            try {
                if (Plan.of(Map.of("n1", share, "n2", share), Map.of("n1", offer, "n2", offer), true)
                        instanceof Plan.Ready ready) {
                    ready.indices()
                            .values()
                            .forEach(indices -> assertEquals(
                                    share.count(),
                                    indices.stream()
                                            .filter(index -> index >= 0)
                                            .distinct()
                                            .count()));
                }
            } catch (Failure refusal) {
                assertFalse(refusal.getMessage().isBlank());
            }
        }
    }
}
