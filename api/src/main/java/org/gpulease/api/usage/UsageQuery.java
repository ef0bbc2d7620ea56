package org.gpulease.api.usage;

import java.time.Instant;
import java.util.Optional;

/**
 * Which of the history to add up, and how.
 *
 * @param until empty for up to the moment at which it is read
 * @param job a job's id, which may lack its server's name. That of a Torque array stands for all its tasks
 */
public record UsageQuery(
        Instant since, Optional<Instant> until, Grouping by, Optional<String> user, Optional<String> job) {
    public boolean covers(Account account) {
        return (user.isEmpty() || user.get().equals(account.user()))
                && (job.isEmpty() || names(job.get(), account.job()));
    }

    private static boolean names(String typed, String id) {
        int task = id.indexOf('[');
        String array = task < 0 ? id : id.substring(0, task) + id.substring(id.indexOf(']') + 1);
        return (id + ".").startsWith(typed + ".") || (array + ".").startsWith(typed.replace("[]", "") + ".");
    }
}
