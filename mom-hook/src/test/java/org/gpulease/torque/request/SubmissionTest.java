package org.gpulease.torque.request;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SubmissionTest {
    private static final String STAND_IN = "4295217296mb";

    private static Submission of(String nodes, String gres, String file) {
        return new Submission(Optional.ofNullable(nodes), Optional.ofNullable(gres), Optional.ofNullable(file));
    }

    private static Submission rewritten(Submission own) {
        NodeSpec nodes = own.nodes().map(NodeSpec::parse).orElse(NodeSpec.ONE_PROCESSOR);
        return of(nodes.withoutGpus(Submission.READY_PROPERTY), own.storedGres(), STAND_IN);
    }

    @ParameterizedTest
    @CsvSource({
        "2:ppn=2:gpus=2,,",
        "n1:gpus=1+n10:gpus=3:shared#excl, matlab:1+ansys;x, 10gb",
        ", gpus:2,",
        "2:ppn=2, 'a,gpu:1', 1tb",
        ",,"
    })
    void rewritingCanBeUndone(String nodes, String gres, String file) {
        Submission own = of(nodes, gres, file);
        assertThat(own.isRewritten()).isFalse();
        assertThat(own.original()).isEqualTo(own);
        assertThat(rewritten(own).isRewritten()).isTrue();
        assertThat(rewritten(own).original()).isEqualTo(own);
    }

    @Test
    void theStoredFormShowsTheRequestAfterTheSitesOwnItems() {
        assertThat(of("2:ppn=2:gpus=2", "matlab:1", "10gb").storedGres())
                .isEqualTo("matlab:1+gpulease;nodes=2:ppn=2:gpus=2;file=10gb");
    }

    @Test
    void whatTheUserSetsLaterWins() {
        String stored = of("1:gpus=1", null, "1gb").storedGres();
        assertThat(of("2:gpus=2", stored, STAND_IN).original()).isEqualTo(of("2:gpus=2", null, "1gb"));
        assertThat(of("1:ppn=1", stored, "5gb").original()).isEqualTo(of("1:ppn=1", null, "5gb"));
        assertThat(of("1:gpulease", "gpus:2", STAND_IN).original()).isEqualTo(of("1:gpulease", "gpus:2", null));
    }

    @ParameterizedTest
    @CsvSource({
        "2:ppn=2:gpus=2, 2:ppn=2:gpulease",
        "n1:fast:gpus=1:default:reseterr+2:gpulease#excl, n1:ppn=1:fast:gpulease+2:ppn=1:gpulease#excl",
        "1:shared#gpus=2, 1:ppn=1:shared:gpulease"
    })
    void onlyTheWordsAboutGpusLeaveNodes(String given, String left) {
        assertThat(NodeSpec.parse(given).withoutGpus("gpulease")).isEqualTo(left);
    }

    @ParameterizedTest
    @CsvSource({"100, 100", "2kb, 2048", "10GB, 10737418240", "1kw, 8192", "3m, 3145728", "9eb, 9223372036854775807"})
    void sizesAreTorques(String file, long bytes) {
        assertThat(of(null, null, file).fileBytes()).hasValue(bytes);
    }
}
