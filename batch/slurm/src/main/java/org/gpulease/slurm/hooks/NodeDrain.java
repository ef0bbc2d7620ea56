package org.gpulease.slurm.hooks;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.api.Withheld;
import org.gpulease.batch.FaultLog;
import org.gpulease.lease.Gpu;
import org.gpulease.slurm.site.NodeGres;
import org.gpulease.slurm.site.SlurmCommands;
import org.gpulease.slurm.site.SlurmConf;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the node drained in Slurm while one of its GPUs cannot be given to a job: Slurm cannot set a single GPU aside.
 * Our drains are known by their reason, and no other is changed or lifted.
 */
final class NodeDrain {

    private static final Logger LOG = LoggerFactory.getLogger(NodeDrain.class);
    private static final int LONGEST_REASON = 200;
    private static final Duration MOMENT = Duration.ofMillis(20);

    /** An admin may lift our drain, or one of their own, while the GPU is still out. */
    private static final Duration RECHECK = Duration.ofSeconds(20);

    private final LiveConf site;
    private final UntranslatedJobs untranslated;
    private final ScheduledExecutorService thread;
    private final Set<Gpu> foundBusy = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean checkPlanned = new AtomicBoolean();
    private volatile List<Withheld> withheld = List.of();
    private volatile int inService = -1;
    private boolean knownClear;
    private boolean recheckPlanned;
    private final FaultLog faults = new FaultLog("Slurm hears of this node's GPUs again");

    /** @param thread a single one */
    NodeDrain(LiveConf site, UntranslatedJobs untranslated, ScheduledExecutorService thread) {
        this.untranslated = untranslated;
        this.site = site;
        this.thread = thread;
    }

    void reportInService(int gpus) {
        if (gpus != inService) {
            inService = gpus;
            check();
        }
    }

    void report(List<Withheld> gpus) {
        withheld = gpus;
        foundBusy.retainAll(gpus.stream().map(Withheld::gpu).toList());
        check();
    }

    /** Brings the drain up to date a moment from now, so that one change with several reports makes one update. */
    @SuppressWarnings("FutureReturnValueIgnored") // align reports its own failures.
    void check() {
        if (site.ownsGpus() && !checkPlanned.getAndSet(true)) {
            thread.schedule(
                    () -> {
                        checkPlanned.set(false);
                        align();
                    },
                    MOMENT.toMillis(),
                    TimeUnit.MILLISECONDS);
        }
    }

    /**
     * For GPUs that a job was refused. A busy GPU counts only then, since until Slurm offers it anew, what is on it may
     * be one of Slurm's own jobs.
     */
    void refused(List<Gpu> gpus) {
        foundBusy.addAll(gpus);
        check();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // align reports its own failures.
    private void align() {
        try {
            knownClear = site.confIfOwner().map(this::align).orElse(true);
            faults.set(Optional.empty());
        } catch (Failure e) {
            knownClear = false;
            faults.set(Optional.of("cannot tell Slurm of this node's GPUs yet: " + e.getMessage()));
        }
        if (!knownClear && !recheckPlanned) {
            recheckPlanned = true;
            thread.schedule(
                    () -> {
                        recheckPlanned = false;
                        align();
                    },
                    RECHECK.toSeconds(),
                    TimeUnit.SECONDS);
        }
    }

    /** Drains or undrains the node, and returns true if it needs no drain. */
    private boolean align(SlurmConf conf) {
        Optional<String> wanted = conf.gres().flatMap(this::reason);
        if (wanted.isEmpty() && knownClear) {
            return true;
        }
        SlurmCommands slurm = site.commands(conf);
        SlurmCommands.NodeState node = slurm.node(conf.node());
        boolean isOurs = node.isDrainedByUs();
        if (wanted.isEmpty() && isOurs) {
            slurm.undrain(conf.node());
            LOG.info("gave the node back to Slurm");
        } else if (wanted.isPresent()
                && (isOurs
                        ? !node.reason().equals(wanted.get())
                        : !(node.has("DRAIN") || node.has("DOWN") || node.has("FAIL")))) {
            slurm.drain(conf.node(), wanted.get());
            LOG.warn("drained the node in Slurm, with the reason '{}'", wanted.get());
        }
        return wanted.isEmpty();
    }

    private Optional<String> reason(NodeGres gres) {
        String reason = withheld.stream()
                .filter(out -> gres.includes(out.gpu()))
                .filter(out -> out.cause() != Withheld.Cause.BUSY || foundBusy.contains(out.gpu()))
                .map(out -> "GPU " + out.gpu().index() + " "
                        + out.cause().name().toLowerCase(Locale.ROOT) + " (" + out.reason() + ")")
                .collect(joining(", "));
        if (reason.isEmpty() && gres.unsupported().isEmpty() && inService >= 0 && inService < gres.count()) {
            reason = "the driver shows " + Text.gpus(inService) + ", and Slurm has " + gres.count();
        }
        if (reason.isEmpty()) {
            // Slurm would give the GPU that it is on to the next job.
            reason = untranslated.misplaced().stream()
                    .map(id -> "job " + id + " began before setup, on another GPU than Slurm chose")
                    .findFirst()
                    .orElse("");
        }
        // scontrol takes quotes off, and shows the rest as it came only if it is plain.
        String plain = (SlurmCommands.OUR_REASON + reason).replaceAll("[^ -~]|[\"\\[\\]]", "?");
        return reason.isEmpty()
                ? Optional.empty()
                : Optional.of(plain.substring(0, Math.min(plain.length(), LONGEST_REASON))
                        .strip());
    }
}
