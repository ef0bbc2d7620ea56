package org.gpulease.peer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpulease.api.Json;
import org.gpulease.lease.job.Answer;
import org.gpulease.lease.job.Demand;
import org.gpulease.lease.job.GpuChooser;
import org.gpulease.lease.job.JobEffect;
import org.gpulease.lease.job.JobEvent;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.lease.job.JobResult;
import org.gpulease.lease.job.JobTable;
import org.gpulease.lease.job.Order;

/** Orders, answers and job records: whatever can be read must be fit for use. */
public final class JobMessagesFuzz {
    private JobMessagesFuzz() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        String text = new String(input, UTF_8);
        reread(Order.class, text).ifPresent(order -> {
            assertThat(order.terms().filter(order.indices()).model()).isNotNull();
            assertThat(firstEffects(new JobEvent.Requested(1, order))).isNotEmpty();
        });
        reread(JobRecord.class, text)
                .ifPresent(record -> assertThat(firstEffects(new JobEvent.Recovered(List.of(record))))
                        .allMatch(JobEffect.Perform.class::isInstance));
        reread(Answer.class, text).ifPresent(JobMessagesFuzz::choose);
    }

    private static List<JobEffect> firstEffects(JobEvent event) {
        return new JobTable(true, 1).apply(event, Instant.EPOCH);
    }

    private static void choose(Answer offer) {
        for (Demand demand : List.of(Demand.any(2), new Demand(1, List.of(1), true))) {
            if (new GpuChooser(true).choose(Map.of("n1", demand, "n2", demand), Map.of("n1", offer, "n2", offer))
                    instanceof JobResult.Granted granted) {
                granted.indices()
                        .values()
                        .forEach(indices -> assertThat(indices)
                                .hasSize(demand.count())
                                .doesNotHaveDuplicates()
                                .allMatch(index -> index >= 0));
            }
        }
    }

    /** Gives the record unless the text is refused, having checked that it writes and reads back the same. */
    private static <R extends Record> Optional<R> reread(Class<R> type, String text) throws IOException {
        R read;
        try {
            read = Json.read(type, text);
        } catch (IOException refused) {
            return Optional.empty();
        }
        assertThat(Json.read(type, Json.write(read))).isEqualTo(read);
        return Optional.of(read);
    }
}
