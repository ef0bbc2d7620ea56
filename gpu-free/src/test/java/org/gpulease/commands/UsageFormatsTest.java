package org.gpulease.commands;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpulease.api.usage.Account;
import org.gpulease.api.usage.Grouping;
import org.gpulease.api.usage.UsageReport;
import org.gpulease.api.usage.Use;
import org.gpulease.commands.view.UsageView;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class UsageFormatsTest {
    static UsageReport report(String jobName) {
        return new UsageReport(
                "n1",
                false,
                Instant.EPOCH,
                Instant.ofEpochSecond(86_400),
                Grouping.JOB,
                List.of(
                        new UsageReport.Row(
                                new Account(0, "", "alice", "7.head", jobName),
                                new Use(36_000, 36_000, 9000, 9216, 7.2e6)),
                        new UsageReport.Row(
                                new Account(0, "", "bob", "", ""), new Use(1, 0, 0, Use.UNKNOWN, Use.UNKNOWN))),
                Optional.of(new Use(7200, 0, 0, 100, Use.UNKNOWN)),
                List.of());
    }

    @Test
    void theTableShowsUnknownFiguresAsUnknown() {
        assertThat(UsageView.of(report("melt")).lines().skip(1).limit(7))
                .containsExactly(
                        "LEASED USED UTIL PEAK MEM   ENERGY JOB",
                        " 10.00 2.50  25%     9.0G 2.00 kWh alice 7.head melt",
                        " <0.01    -    -        -        - bob (outside jobs)",
                        "  2.00    -    -     0.1G        - (others)",
                        " 12.00 2.50  25%     9.0G 2.00 kWh (total)",
                        "",
                        "USED and UTIL leave out 17% of the leased time, which was not measured: leases");
    }

    @Test
    void csvLeavesThemEmpty() {
        assertThat(UsageData.csv(report("melt"))).isEqualTo("""
                node,user,job,jobName,leasedHours,measuredHours,usedHours,utilisation,peakMemoryMiB,energyKWh
                n1,alice,7.head,melt,10.000000,10.000000,2.500000,25.0,9216,2.000000
                n1,bob,,,0.000278,0.000000,,,,
                n1,(others),,,2.000000,0.000000,,,100,
                """);
    }

    static Stream<Arguments> namesAndCells() {
        return Stream.of(
                Arguments.of("=1+1", "\"'=1+1\""),
                Arguments.of("-2", "\"'-2\""),
                Arguments.of(" @SUM(A1)", "\"' @SUM(A1)\""),
                Arguments.of("a;+1;b", "\"a;'+1;b\""),
                Arguments.of("a\",=1", "\"a\"\",=1\""),
                Arguments.of("\t=1\r\n=2", "\"?=1??=2\""),
                Arguments.of("md-run_2", "md-run_2"));
    }

    @ParameterizedTest
    @MethodSource("namesAndCells")
    void noNameBecomesAFormulaOrASecondCell(String name, String cell) {
        assertThat(UsageData.csv(report(name))).contains(",7.head," + cell + ",10.0");
    }
}
