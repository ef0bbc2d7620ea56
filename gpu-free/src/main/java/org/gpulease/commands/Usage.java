package org.gpulease.commands;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import org.gpulease.api.usage.Grouping;
import org.gpulease.api.usage.UsageQuery;
import org.gpulease.api.usage.UsageReport;
import org.gpulease.commands.view.UsageView;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "usage",
        sortOptions = false,
        description = "Shows the GPU-hours that were leased on this node, and how many of them were used.",
        footer = {
            "%nUsed time is leased time weighted by the GPU's utilisation.",
            "%nExample:",
            "  gpulease usage --by job --since 2027-01-01 --until 2027-02-01 --csv",
            Commands.EXIT_CODES
        })
final class Usage implements UserCommand {
    private static final Duration USUAL_PERIOD = Duration.ofDays(30);

    @Option(names = "--by", paramLabel = "WHAT", description = "A row for each user (the default), job or gpu.")
    Grouping by = Grouping.USER;

    @Option(
            names = "--since",
            paramLabel = "WHEN",
            description = "The period's start, as in 2027-01-31, 2027-01-31T08:00 or 7d (ago). The default is 30 days"
                    + " before its end.")
    Optional<Moment> since = Optional.empty();

    @Option(
            names = "--until",
            paramLabel = "WHEN",
            description = "Its end, if not now. A date means the start of that day.")
    Optional<Moment> until = Optional.empty();

    @Option(names = "--user", paramLabel = "NAME", description = "Only this user's.")
    Optional<String> user = Optional.empty();

    @Option(names = "--job", paramLabel = "ID", description = "Only this job's, or this array's.")
    Optional<String> job = Optional.empty();

    @Option(names = "--csv", description = "Prints CSV.")
    boolean csv;

    @Option(names = "--json", description = "Prints JSON.")
    boolean json;

    @Override
    public CompletableFuture<Outcome> run(Session session) {
        Instant now = session.history().now();
        Optional<Instant> end = until.map(moment -> moment.at(now));
        Instant start =
                since.map(moment -> moment.at(now)).orElse(end.orElse(now).minus(USUAL_PERIOD));
        if (csv && json) {
            throw Commands.usage("gpulease usage", "give --csv or --json, not both");
        } else if (!start.isBefore(end.orElse(now))) {
            throw Commands.usage(
                    "gpulease usage",
                    "the period must start before it ends; give an earlier --since or a later --until");
        }
        var query = new UsageQuery(start, end, by, user.map(String::strip), job.map(String::strip));
        return session.history().report(query).thenApply(report -> {
            report.warnings().forEach(session.caller()::tell);
            if (report.others().isPresent()) {
                session.caller()
                        .tell("only " + UsageReport.MOST_ROWS + " have a row of their own, and the"
                                + " others share one; give --user or a shorter period to see those");
            }
            session.caller().print(text(report));
            return Outcome.SUCCESS;
        });
    }

    private String text(UsageReport report) {
        if (csv) {
            return UsageData.csv(report);
        }
        return json ? UsageData.json(report) : UsageView.of(report);
    }
}
