package org.gpulease.torque.request;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.config.ImpliedGpus;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.job.JobRun.HostSlots;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GpuRequestTest {
    private static final ImpliedGpus IMPLIED = new ImpliedGpus(Map.of("gpuq", 1), Map.of("v100", 2));

    /** Reads blank-separated {@code name=value} pairs. */
    private static GpuRequest read(String resources, String queue) {
        Map<String, String> values = new HashMap<>();
        Stream.of(resources.split(" ")).map(item -> item.split("=", 2)).forEach(item -> values.put(item[0], item[1]));
        return GpuRequest.read(values, queue, IMPLIED);
    }

    /** Reads hosts written as {@code a/2 b/1}. */
    private static List<HostSlots> hosts(String text) {
        return Stream.of(text.split(" "))
                .map(host -> host.split("/", 2))
                .map(host -> new HostSlots(host[0], Integer.parseInt(host[1])))
                .toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            nodes=2:ppn=2:gpus=2                         | b/2 a/2          | {b=2, a=2}
            nodes=2:ppn=2:gpus=2                         | a/4              | {a=4}
            nodes=3:ppn=2:gpus=1                         | a/2 b/4          | {a=1, b=2}
            nodes=2:gpus=1                               | a/16 b/16        | {a=1, b=1}
            nodes=2:ppn=4:gpus=1                         | a/1 b/1          | {a=1, b=1}
            nodes=1:ppn=2:gpus=1+1:ppn=2:gpus=3          | a/2 b/2          | {a=1, b=3}
            nodes=1:ppn=1:gpus=1+1:ppn=4:gpus=2          | a/4 b/1          | {a=2, b=1}
            nodes=2:ppn=3:gpus=2+3:ppn=2                 | a/7 b/5          | {a=2, b=2}
            nodes=1:ppn=1+2:ppn=2:gpus=2                 | a/1 b/2 c/2      | {b=2, c=2}
            nodes=n1:gpus=1+n10:gpus=3                   | n10/1 n1/1       | {n10=3, n1=1}
            nodes=1:gpus=1+n1:gpus=3                     | n1/1 n10/1       | {n1=3, n10=1}
            nodes=n1:gpus=1+n10:gpus=3                   | n10.x.y/1 n1.x.y/1 | {n10.x.y=3, n1.x.y=1}
            nodes=N1.x.y:gpus=1+n10.x.y:gpus=3           | n10/1 n1/1       | {n10=3, n1=1}
            nodes=n1.a:gpus=1+n1.b:gpus=3                | n1.b/1 n1.a/1    | {n1.b=3, n1.a=1}
            nodes=n1:gpus=1+n1:gpus=2                    | n1/2             | {n1=3}
            nodes=fast:gpus=2:ppn=3                      | a/3              | {a=2}
            nodes=gpus=2                                 | a/1              | {a=2}
            nodes=1:GPUS=02                              | a/1              | {a=2}
            nodes=1+1#gpus=2#excl                        | a/1 b/1          | {a=2, b=2}
            gres=gpu:2                                   | a/1              | {a=2}
            gres=gpu                                     | a/1              | {a=1}
            nodes=2:ppn=2 gres=gpus:2                    | a/2 b/2          | {a=2, b=2}
            nodes=2:ppn=2 gres=gpus:2                    | a/4              | {a=2}
            procs=3 gres=matlab:4+GPU@3%ansys            | a/2 b/1          | {a=3, b=3}
            ncpus=2 gpus=2                               | a/1              | {a=2}
            nodes=1:gpus=2 gres=gpu:1                    | a/1              | {a=2}
            nodes=2:v100                                 | a/1 b/1          | {a=2, b=2}
            nodes=1:v100:gpus=1                          | a/1              | {a=1}
            nodes=2:ppn=2:gpulease gres=gpulease;nodes=2:ppn=2:gpus=2 | a/4 | {a=4}
            """)
    void eachHostGetsItsShare(String resources, String hosts, String shares) {
        assertThat(read(resources, "batch").shares(hosts(hosts))).hasToString(shares);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "walltime=00:10:00",
                "nodes=2:ppn=2:gpu",
                "nodes=1:gpus=0",
                "nodes=1:mics=1:ppn=x:prohibited::",
                "nodes=99999999999999",
                "nodes=1:gpulease",
                "gres=gpu:0",
                "gres=gpumem:4+mygpu:2",
                "other=x,nodes=9:gpus=9",
                "software=gpuview",
                "x=GRES:matlab@2"
            })
    void otherJobsAskForNothing(String resources) {
        assertThat(read(resources, "batch").asksForGpus()).isFalse();
    }

    @Test
    void aQueueImpliesGpusOnlyForJobsThatAskForNone() {
        assertThat(read("nodes=1", "gpuq").perHost()).isEqualTo(1);
        assertThat(read("gres=gpu:3", "gpuq").perHost()).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({
        "nodes=1:gpus=1,",
        "nodes=1:shared:gpus=1,",
        "nodes=1:gpus=1:reseterr,",
        "nodes=1:gpus=1:shared, DEFAULT",
        "nodes=1:gpus=1:Default:reseterr, DEFAULT",
        "nodes=1:gpus=1:exclusive_thread, EXCLUSIVE_PROCESS",
        "nodes=1:gpus=1:shared+1:gpus=1:exclusive_process, EXCLUSIVE_PROCESS",
        "procs=8 gres=gpus:1:shared, DEFAULT"
    })
    void theModeIsReadAsTorqueReadsIt(String resources, ComputeMode mode) {
        assertThat(read(resources, "batch").mode()).isEqualTo(Optional.ofNullable(mode));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            nodes=1:gpus=two                      | does not give a number
            nodes=1:gpus=                         | does not give a number
            nodes=1:gpus=99999999999              | does not give a number
            nodes=1:gpus=1:prohibited             | no program can use
            gres=gpu:v100:2                       | is not a count
            gres=gpu:-1                           | does not give a number
            other=gpus=2:foo                      | is not a way to ask
            software=gpu                          | is not a way to ask
            select=2:ngpus=2                      | is not a way to ask
            x=NACCESSPOLICY:SINGLEJOB;GRES:gpu@2  | is not a way to ask
            L=tasks=2:lprocs=1:gpus=1             | is not a way to ask
            nodes=1:gpulease file=4295967296mb gres=matlab       | request for GPUs went with it
            nodes=3:gpulease gres=gpulease;nodes=2:gpus=1        | no longer says how many
            """)
    void whatCannotBeServedIsRefusedWithARemedy(String resources, String reason) {
        assertThatThrownBy(() -> read(resources, "batch"))
                .isInstanceOf(Failure.class)
                .hasMessageContaining(reason)
                .hasMessageEndingWith("ask as in -l nodes=1:ppn=2:gpus=2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"nodes=3:ppn=2:gpus=1", "nodes=999999999:gpus=1"})
    void processorsThatDoNotFitTheRequestAreRefused(String resources) {
        assertThatThrownBy(() -> read(resources, "batch").shares(hosts("a/3 b/3")))
                .hasMessageContaining("do not fit");
    }

    @Test
    void thousandsOfHostsAreLaidOut() {
        List<HostSlots> hosts = IntStream.range(0, 5000)
                .mapToObj(n -> new HostSlots("n" + n, 8))
                .toList();
        assertThat(read("nodes=10000:ppn=4:gpus=1", "batch").shares(hosts).values())
                .hasSize(5000)
                .containsOnly(2);
    }

    @Test
    void suffixesPastTheLimitAreRefused() {
        assertThat(read("nodes=1:gpus=1" + "#a".repeat(32), "batch").asksForGpus())
                .isTrue();
        assertThatThrownBy(() -> read("nodes=" + "1+".repeat(50_000) + "1" + "#a".repeat(50_000), "batch"))
                .isInstanceOf(Failure.class)
                .hasMessageContaining("more than 32 # signs");
    }

    @Test
    void aLongExtensionIsSearchedToItsEnd() {
        String many = "x=" + "GRES:".repeat(100_000);
        assertThat(read(many, "batch").asksForGpus()).isFalse();
        assertThatThrownBy(() -> read(many + ";FLAGS:a;GRES:b,gpu+2", "batch"))
                .isInstanceOf(Failure.class)
                .hasMessageContaining("is not a way to ask");
    }
}
