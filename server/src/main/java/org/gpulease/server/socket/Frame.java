package org.gpulease.server.socket;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.gpulease.api.Failure;

/**
 * One request from the relay. On the wire it is NUL-terminated fields: the protocol's name, the count of the fields
 * that follow, a nonce, a ticket, the count of variables, the variables, the program, the count of withheld arguments,
 * and the arguments.
 *
 * @param nonce tells this call from an earlier one by the same process
 * @param ticket what a daemon gave it before a restart, or 0
 */
public record Frame(
        long nonce, long ticket, Map<String, String> variables, String program, int withheld, List<String> arguments) {
    static final String PROTOCOL = "gpulease/1";
    static final int MOST_ARGUMENTS = 256;
    static final int MOST_VARIABLES = 32;
    static final int FIXED_FIELDS = 5;

    private static final Pattern NUMBER = Pattern.compile("\\d{1,18}");

    /** From the fields that follow the count. */
    static Frame of(List<String> fields) {
        if (fields.size() < FIXED_FIELDS || number(fields.get(2)) > fields.size() - FIXED_FIELDS) {
            throw malformed();
        }
        int program = 3 + (int) number(fields.get(2));
        Map<String, String> variables = new HashMap<>();
        for (String entry : fields.subList(3, program)) {
            int equals = entry.indexOf('=');
            if (equals < 0) {
                throw malformed();
            }
            variables.put(entry.substring(0, equals), entry.substring(equals + 1));
        }
        List<String> arguments = List.copyOf(fields.subList(program + 2, fields.size()));
        if (arguments.size() > MOST_ARGUMENTS) {
            throw tooManyArguments();
        }
        return new Frame(
                number(fields.get(0)),
                fields.get(1).isEmpty() ? 0 : number(fields.get(1)),
                variables,
                fields.get(program),
                (int) Math.min(number(fields.get(program + 1)), Integer.MAX_VALUE),
                arguments);
    }

    static long number(String field) {
        if (!NUMBER.matcher(field).matches()) {
            throw malformed();
        }
        return Long.parseLong(field);
    }

    static Failure malformed() {
        return Failure.usage("this is not a " + PROTOCOL + " request; use the commands that came with this gpuleased");
    }

    static Failure tooManyArguments() {
        return Failure.usage("more than " + MOST_ARGUMENTS + " arguments; put -- before the command to run");
    }
}
