package org.gpulease.monitoring.history;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.gpulease.api.Text;
import org.gpulease.api.usage.Account;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps entries safe from a crash and from a full disk. For one thread. */
final class Archive {
    private static final Logger LOG = LoggerFactory.getLogger(Archive.class);

    /** A month of eight busy GPUs. */
    private static final int MOST_UNSAVED = 25_000;

    /**
     * What the last daemon left.
     *
     * @param open the entries that it had not closed
     * @param until the latest time that it had accounted for, or 0
     */
    record Left(List<Entry> open, long until) {}

    private record Identity(long from, Account account) {
        static Identity of(Entry entry) {
            return new Identity(entry.from(), entry.account());
        }
    }

    private final HistoryFiles files;
    private final List<Entry> unsaved = new ArrayList<>();
    private Optional<String> problem = Optional.empty();

    Archive(HistoryFiles files) {
        this.files = files;
    }

    /** @param oldestLease when the oldest of the leases that are still held began, if there is one */
    Left recover(OptionalLong oldestLease, long now) {
        Map<Identity, Entry> open = new LinkedHashMap<>();
        var until = new AtomicLong();
        Consumer<Entry> noteEnd = entry -> until.accumulateAndGet(entry.from() < now ? entry.to() : 0, Math::max);
        try {
            files.loadOpen().forEach(entry -> open.merge(Identity.of(entry), entry, Entry::plus));
            open.values().forEach(noteEnd);
            OptionalLong since = open.isEmpty()
                    ? oldestLease
                    : open.values().stream().mapToLong(Entry::from).min();
            if (since.isPresent()) {
                // It may have been killed after it had appended them, and before it had replaced the open file.
                new HistorySnapshot(files.parts(), List.of(), problem)
                        .readWhole(
                                since.getAsLong(),
                                Long.MAX_VALUE,
                                noteEnd.andThen(entry -> open.remove(Identity.of(entry))));
            }
        } catch (IOException e) {
            LOG.warn(
                    "cannot read the usage history in {} ({}); what it lacks is not made up",
                    files.dir(),
                    Text.cause(e));
            until.set(now);
        }
        return new Left(List.copyOf(open.values()), until.get());
    }

    /** Whether the last save failed, so that another is needed even with nothing new. */
    boolean isBehind() {
        return problem.isPresent();
    }

    void save(List<Entry> closed, List<Entry> open) {
        unsaved.addAll(closed);
        try {
            files.append(unsaved);
            files.saveOpen(open);
            problem.ifPresent(past -> LOG.info("the usage history is being stored again"));
            problem = Optional.empty();
        } catch (IOException e) {
            String text =
                    "cannot store the usage history in %s (%s), so a restart will lose the latest; make room, or set state-dir"
                            .formatted(files.dir(), Text.cause(e));
            if (problem.isEmpty()) {
                LOG.warn("{}", text);
            }
            problem = Optional.of(text);
            unsaved.subList(0, Math.max(0, unsaved.size() - MOST_UNSAVED)).clear();
        }
    }

    HistorySnapshot snapshot(List<Entry> open) throws IOException {
        return new HistorySnapshot(
                files.parts(), Stream.concat(open.stream(), unsaved.stream()).toList(), problem);
    }
}
