package org.gpulease.server.ssh;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.gpulease.batch.Disk;

/**
 * A service's PAM rules, with those that it includes, and the place of the hook among them. The hook must come after
 * pam_systemd, which would move the connection out of the fence again. It must come before any pam_env that reads the
 * user's own file, since pam_exec would pass that user's LD_PRELOAD to a program of root's.
 */
public final class PamFile {
    private static final Pattern LINE = Pattern.compile("(?md)^(?:[^#\\n]*\\\\\\n)*.*");
    private static final Pattern RULE = Pattern.compile("(?s)-?(\\S+)\\s+(\\[[^\\]]*\\]|\\S+)\\s*(.*)");
    private static final Pattern HOOK = Pattern.compile("pam_exec\\.so\\s.*?(/\\S*libexec/ssh/adopt)(\\s|$)");
    private static final Pattern JUMP = Pattern.compile("=(\\d{1,4})");
    private static final int DEEPEST_INCLUDE = 16;

    /**
     * @param offset in the service's own file, of the line that has or includes it, or of the comments above that
     * @param module with its arguments; for a substack, all of its modules
     */
    private record Rule(int offset, String type, String control, String module) {
        boolean readsUsersEnvironment() {
            return module.contains("pam_env.so") && module.contains("user_readenv=1");
        }

        /** How many of the rules after it may be skipped. */
        int reach() {
            return control.equals("sufficient") || control.contains("=done")
                    ? Short.MAX_VALUE
                    : JUMP.matcher(control)
                            .results()
                            .mapToInt(jump -> Integer.parseInt(jump.group(1)))
                            .max()
                            .orElse(0);
        }
    }

    private final int length;
    private final List<Rule> session;

    /** sshd runs the auth rules once more before it opens the session. */
    private final boolean authReadsUsersEnvironment;

    /** @param dir has the files that the text includes */
    public PamFile(Path dir, String text) throws IOException {
        List<Rule> rules = read(dir, text, 0);
        length = text.length();
        session = ofType("session", rules);
        authReadsUsersEnvironment = ofType("auth", rules).stream().anyMatch(Rule::readsUsersEnvironment);
    }

    private static List<Rule> read(Path dir, String text, int depth) throws IOException {
        List<Rule> rules = new ArrayList<>();
        int offset = 0;
        for (MatchResult line : LINE.matcher(text).results().toList()) {
            Matcher words = RULE.matcher(
                    line.group().replace("\\\n", " ").split("#", 2)[0].strip());
            if (!words.matches() || depth > DEEPEST_INCLUDE) {
                continue;
            }
            var rule = new Rule(offset, lower(words.group(1)), lower(words.group(2)), words.group(3));
            List<Rule> meant = List.of(rule);
            if (rule.type().equals("@include")) {
                meant = read(dir, Disk.read(dir.resolve(words.group(2))), depth + 1);
            } else if (rule.control().equals("include") || rule.control().equals("substack")) {
                meant = ofType(rule.type(), read(dir, Disk.read(dir.resolve(rule.module())), depth + 1));
            }
            if (rule.control().equals("substack")) {
                String modules = meant.stream().map(Rule::module).collect(joining(" "));
                meant = List.of(new Rule(0, rule.type(), rule.control(), modules));
            }
            meant.forEach(one -> rules.add(new Rule(rule.offset(), one.type(), one.control(), one.module())));
            offset = line.end() + 1;
        }
        return rules;
    }

    private static String lower(String word) {
        return word.toLowerCase(Locale.ROOT);
    }

    private static List<Rule> ofType(String type, List<Rule> rules) {
        return rules.stream().filter(rule -> rule.type().equals(type)).toList();
    }

    /** The hook's program, if a rule runs it. */
    public Optional<Path> hook() {
        return session.stream()
                .flatMap(rule -> HOOK.matcher(rule.module()).results())
                .map(found -> Path.of(found.group(1)))
                .findFirst();
    }

    private IntStream hookPlaces() {
        return IntStream.range(0, session.size())
                .filter(place -> HOOK.matcher(session.get(place).module()).find());
    }

    /** Whether users can set the hook's environment. */
    boolean exposesHook() {
        return hookPlaces().anyMatch(this::isExposed);
    }

    /** Whether every session runs the hook, and stays where the hook puts it. */
    boolean hookTakesEffect() {
        return hookPlaces().anyMatch(this::takesEffect);
    }

    /**
     * Where in the text the hook's line belongs: as late as is right, but before pam_env if it can be. Empty if no place
     * is right. A file without session rules has none, since a first rule would turn off those of the service "other".
     */
    public OptionalInt offsetForHook() {
        List<Integer> right = IntStream.rangeClosed(1, session.size())
                .filter(place -> offsetOf(place) != offsetOf(place - 1) && takesEffect(place) && !isExposed(place))
                .boxed()
                .toList();
        return right.stream()
                .filter(place -> place.equals(right.get(right.size() - 1))
                        || session.get(place).module().contains("pam_env.so"))
                .mapToInt(this::offsetOf)
                .findFirst();
    }

    private int offsetOf(int place) {
        return place < session.size() ? session.get(place).offset() : length;
    }

    private boolean isExposed(int place) {
        return authReadsUsersEnvironment || session.subList(0, place).stream().anyMatch(Rule::readsUsersEnvironment);
    }

    /** A new rule within a jump would also change where that jump lands. */
    private boolean takesEffect(int place) {
        return IntStream.range(0, session.size())
                .noneMatch(other -> other < place
                        ? other + session.get(other).reach() >= place
                        : session.get(other).module().contains("pam_systemd.so"));
    }
}
