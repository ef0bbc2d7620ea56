package org.gpulease.system.views;

import static org.assertj.core.api.Assertions.assertThat;

/** What a user might call a job. */
final class Hostile {
    static final String NAME = "=1+cmd|\033[31m\u009b2J<img/src=x/onerror=alert(1)>\"";

    /** As it is to be shown. */
    static final String SHOWN = "=1+cmd|?[31m?2J<img/src=x/onerror=alert(1)>\"";

    private Hostile() {}

    /** The table may break the name across lines. */
    static void assertStaysTextIn(String output) {
        assertThat(output.replaceAll("\\s", "")).contains(SHOWN).doesNotContainPattern("\\p{Cc}");
    }
}
