package org.gpulease.api.usage;

import java.util.Locale;

/** What a report has a row for. */
public enum Grouping {
    USER,
    JOB,
    GPU;

    /** The account less what does not tell rows apart. */
    public Account rowOf(Account account) {
        return switch (this) {
            case USER -> new Account(0, "", account.user(), "", "");
            case JOB -> new Account(0, "", account.user(), account.job(), "");
            case GPU -> new Account(account.gpu(), account.uuid(), "", "", "");
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
