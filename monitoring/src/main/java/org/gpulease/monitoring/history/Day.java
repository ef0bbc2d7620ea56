package org.gpulease.monitoring.history;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.gpulease.api.Text;

/**
 * The last day as the page draws it, and as daemons send it to each other.
 *
 * @param untilSeconds somewhere in the last step, which is still running
 */
public record Day(String node, long fromSeconds, long stepSeconds, long untilSeconds, List<Series> series) {
    /**
     * For each step, ten-thousandths of one GPU's time, summed over the GPUs.
     *
     * @param name a GPU's UUID, or a host's name
     * @param unmeasured the part of the leased for which there is no utilisation
     */
    public record Series(String name, int gpus, List<Integer> leased, List<Integer> used, List<Integer> unmeasured) {}

    /** Half-hours. */
    static final int STEPS = 48;

    public Day {
        requireNonNull(node, "no node is named");
        series = List.copyOf(series);
    }

    /** With one series, for the whole node. */
    public Day summed() {
        return with(series.isEmpty() ? List.of() : List.of(sum(node, this)));
    }

    /** This day's steps, with a series for each of the hosts that has GPUs. */
    public Day across(Map<String, Day> hosts) {
        return with(hosts.entrySet().stream()
                .filter(host -> !host.getValue().series.isEmpty())
                .map(host -> sum(Text.printable(host.getKey()), host.getValue()))
                .toList());
    }

    private Day with(List<Series> others) {
        return new Day(node, fromSeconds, stepSeconds, untilSeconds, others);
    }

    /** Another host may be a step ahead or behind. */
    private Series sum(String name, Day other) {
        long shift = Math.round((fromSeconds - other.fromSeconds) / (double) stepSeconds);
        Function<Function<Series, List<Integer>>, List<Integer>> added = part -> steps(at -> other.series.stream()
                .map(part)
                .filter(values -> at + shift >= 0 && at + shift < values.size())
                .mapToInt(values -> values.get((int) (at + shift)))
                .sum());
        return new Series(
                name,
                other.series.stream().mapToInt(Series::gpus).sum(),
                added.apply(Series::leased),
                added.apply(Series::used),
                added.apply(Series::unmeasured));
    }

    private static List<Integer> steps(IntUnaryOperator value) {
        return IntStream.range(0, STEPS).map(value).boxed().toList();
    }
}
