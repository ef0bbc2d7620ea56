package org.gpulease.torque.site;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TorqueVersionTest {
    @ParameterizedTest
    @CsvSource({"2.5.13,false", "4.2.10,false", "5.0.3,true", "5.1.1,false", "5.1.2,true", "6.0.0,true"})
    void knowsWhichReleasesForgetOnSighup(String release, boolean forgets) {
        assertThat(TorqueVersion.in("Host: n1/n1   Version: " + release).map(TorqueVersion::forgetsOnReload))
                .contains(forgets);
    }
}
