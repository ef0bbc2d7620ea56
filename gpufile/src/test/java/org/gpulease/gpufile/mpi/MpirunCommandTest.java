package org.gpulease.gpufile.mpi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.gpulease.gpufile.AnyArguments;

class MpirunCommandTest {
    @Provide
    Arbitrary<List<String>> lines() {
        return Arbitraries.of(
                        "md",
                        "2",
                        " 3",
                        "0",
                        "-np",
                        "--ranks-per-gpu",
                        "--launcher",
                        "--one-per-rank",
                        "--dry-run",
                        "--",
                        "",
                        "@x")
                .list()
                .ofMaxSize(6);
    }

    @Property(tries = 3000, seed = "7")
    void aLineThatIsReadPlainlyMeansWhatItDoesToPicocli(@ForAll("lines") List<String> words) {
        var plain = new MpirunCommand();
        var expected = new MpirunCommand();
        if (plain.readPlainly(words)) {
            assertThat(AnyArguments.parse(expected, true, words.toArray(String[]::new)))
                    .isEmpty();
        }
        assertThat(plain).usingRecursiveComparison().isEqualTo(expected);
    }
}
