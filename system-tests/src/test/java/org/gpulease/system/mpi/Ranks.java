package org.gpulease.system.mpi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Reads what the stand-in for AMBER printed. */
public final class Ranks {
    private static final Pattern LINE =
            Pattern.compile("rank=\\d+ of=(\\d+) host=(\\S+) gpu=(\\S+) visible=(\\S+) order=PCI_BUS_ID");

    private Ranks() {}

    /** The GPU of each rank of one MPI run, named as in $PBS_GPUFILE. */
    public static List<String> gpus(String output) {
        return read(output, rank -> rank.group(2) + "-gpu" + rank.group(3));
    }

    /** What each rank of one MPI run could see, as in "n1:0,1". */
    public static List<String> visible(String output) {
        return read(output, rank -> rank.group(2) + ":" + rank.group(4));
    }

    private static List<String> read(String output, Function<MatchResult, String> part) {
        List<MatchResult> ranks = LINE.matcher(output).results().toList();
        assertThat(ranks)
                .as("the ranks of one run in: %s", output)
                .isNotEmpty()
                .allMatch(rank -> Integer.parseInt(rank.group(1)) == ranks.size());
        return ranks.stream().map(part).toList();
    }
}
