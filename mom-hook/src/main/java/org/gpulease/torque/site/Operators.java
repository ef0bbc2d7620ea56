package org.gpulease.torque.site;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.gpulease.batch.HostNames;

/** The entries of pbs_server's managers and operators, either of which may alter and hold any job. */
public record Operators(List<String> entries) {
    private static final Pattern ENTRY = Pattern.compile("(?md)^set server (?:managers|operators) \\+?= (.*)");
    private static final Pattern SEPARATOR = Pattern.compile("[\",\\s]+");
    private static final Pattern PIECE = Pattern.compile("\\*|\\[([0-9]{1,4})-([0-9]{1,4})]|.");

    public Operators {
        entries = List.copyOf(entries);
    }

    /** Reads what {@code qmgr -c 'print server'} printed. */
    public static Operators of(String printed) {
        return new Operators(ENTRY.matcher(printed)
                .results()
                .flatMap(line -> SEPARATOR.splitAsStream(line.group(1)))
                .filter(entry -> !entry.isEmpty())
                .toList());
    }

    /** The entries that name just this user@host. The server may have the host's long name for its short one. */
    public List<String> naming(String operator) {
        return entries.stream().filter(entry -> HostNames.same(entry, operator)).toList();
    }

    /** pbs_server also tries a host's full name, which only it knows, so a short name may be in any domain. */
    public boolean include(String user, String host) {
        return entries.stream()
                .map(entry -> entry.split("@", 2))
                .anyMatch(entry -> entry[0].equals(user)
                        && (entry.length == 1
                                || matches(entry[1], host)
                                || (!host.contains(".") && matches(entry[1].split("\\.", 2)[0], host))));
    }

    private static boolean matches(String wildcard, String host) {
        String expression =
                PIECE.matcher(wildcard).results().map(Operators::expression).collect(joining());
        return Pattern.compile(expression, Pattern.CASE_INSENSITIVE)
                .matcher(host)
                .matches();
    }

    private static String expression(MatchResult piece) {
        if (piece.group(1) != null) {
            return IntStream.rangeClosed(Integer.parseInt(piece.group(1)), Integer.parseInt(piece.group(2)))
                    .mapToObj(String::valueOf)
                    .collect(joining("|", "0*(?:", ")"));
        }
        return piece.group().equals("*") ? ".*" : Pattern.quote(piece.group());
    }
}
