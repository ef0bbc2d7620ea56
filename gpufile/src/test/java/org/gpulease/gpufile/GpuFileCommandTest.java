package org.gpulease.gpufile;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class GpuFileCommandTest {
    @Provide
    Arbitrary<List<String>> lines() {
        return Arbitraries.of("devices", "env", "--file", "--host", "--shell", "--slots", "--", "-h", "", "@x", "a=b")
                .list()
                .ofMaxSize(6);
    }

    @Property(tries = 3000, seed = "7")
    void aLineThatIsReadPlainlyMeansWhatItDoesToPicocli(@ForAll("lines") List<String> words) {
        var plain = new GpuFileCommand();
        var expected = new GpuFileCommand();
        if (plain.readPlainly(words)) {
            assertThat(AnyArguments.parse(expected, false, words.toArray(String[]::new)))
                    .isEmpty();
        }
        assertThat(plain).usingRecursiveComparison().isEqualTo(expected);
    }
}
