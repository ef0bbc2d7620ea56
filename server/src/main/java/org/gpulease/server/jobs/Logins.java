package org.gpulease.server.jobs;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.gpulease.api.Outcome;
import org.gpulease.api.RelayedProgram;
import org.gpulease.api.Session;
import org.gpulease.api.Text;
import org.gpulease.batch.Hooks;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Stat;
import org.gpulease.node.proc.TcpSockets;
import org.gpulease.node.proc.TcpSockets.Link;
import org.gpulease.peer.Message;
import org.gpulease.peer.Message.SocketOwner;
import org.gpulease.server.ssh.SourceHosts;
import org.gpulease.server.threads.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Moves an ssh or rsh connection that comes from a job into that job's fence. This serves both of its hosts. */
public final class Logins {
    private static final Logger LOG = LoggerFactory.getLogger(Logins.class);

    /** The hook gives up after 1.7 s, and by then a connection of unknown origin must have been shut out. */
    private static final Duration PATIENCE = Duration.ofMillis(1300);

    private static final SocketOwner NOT_FOUND = new SocketOwner(false, false, "");
    private static final SocketOwner NO_JOB = new SocketOwner(true, false, "");
    private static final SocketOwner UNKNOWN_JOB = new SocketOwner(true, true, "");

    private final JobService jobs;
    private final SourceHosts sources;
    private final Executor threads = Threads.elastic("login");

    public Logins(JobService jobs, SourceHosts sources) {
        this.jobs = jobs;
        this.sources = sources;
    }

    /** For libexec/ssh/adopt, whose parent serves the connection, and whose arguments are the user and $SSH_CONNECTION. */
    public RelayedProgram hook() {
        return Hooks.forRoot("sshd", "use gpulease enter to join a job", this::adopt);
    }

    private CompletableFuture<Outcome> adopt(Session session, List<String> arguments) {
        List<ProcessId> lineage = session.caller().lineage();
        if (arguments.size() != 2 || lineage.size() < 2) {
            throw Hooks.misuse("the user is not named", "sshd");
        } else if (!jobs.node.settings().fence) {
            return completedFuture(Outcome.SUCCESS);
        }
        ProcessId server = lineage.get(1);
        String user = arguments.get(0);
        return Threads.on(threads, () -> {
                    SocketOwner owner = Link.parse(arguments.get(1))
                            .or(() -> TcpSockets.acceptedBy(server.pid()))
                            .map(link -> link.isWithinHost() ? ownerOf(link) : askSource(link, user, session))
                            .orElse(NO_JOB);
                    return owner.fenced()
                            ? jobs.fences()
                                    .enclose(server, member(user, owner.job()))
                                    .thenComposeAsync(enclosed -> startEarly(session, owner.job(), user), threads)
                            : Threads.done();
                })
                .thenApply(enclosed -> Outcome.SUCCESS);
    }

    /** The connection is in the job's fence by now, and that opens once the job has its GPUs here. */
    private CompletableFuture<Void> startEarly(Session session, String job, String user) {
        if (job.isEmpty() || jobs.files.hasVariables(job)) {
            return Threads.done();
        }
        return Threads.all(jobs.systems.all().stream().map(system -> system.startEarly(session, job, user)))
                .exceptionallyAsync(
                        thrown -> {
                            LOG.warn(
                                    "a connection from job {} gets no GPU: {}",
                                    job,
                                    Text.printable(Threads.explain(thrown)));
                            return null;
                        },
                        threads);
    }

    private SocketOwner askSource(Link link, String user, Session session) {
        Optional<SocketOwner> owner =
                sources.askNeighbour(link, PATIENCE.minus(session.caller().waited()));
        if (owner.isPresent() || !hasJobOnSource(link, user)) {
            return owner.orElse(NO_JOB);
        }
        return sources.askNode(link, PATIENCE.minus(session.caller().waited())).orElseGet(() -> {
            LOG.warn(
                    "a connection of {} gets no GPU, since gpuleased on {} does not say which job it is from",
                    Text.printable(user),
                    link.client().getAddress().getHostAddress());
            return UNKNOWN_JOB;
        });
    }

    private boolean hasJobOnSource(Link link, String user) {
        return jobs.files.all().stream()
                .filter(record -> record.fenced() && record.run().user().equals(user))
                .flatMap(record -> record.run().hosts().stream())
                .anyMatch(host -> SourceHosts.isFrom(link, host.name()));
    }

    /** A job that logs in as another user has no GPUs under that name. */
    private Fences.Member member(String user, String job) {
        boolean isAnothers = jobs.files
                .find(job)
                .filter(record -> !record.run().user().equals(user))
                .isPresent();
        return new Fences.Member(user, job.isEmpty() || isAnothers ? Optional.empty() : Optional.of(job));
    }

    /** Answers the daemon of a host that a process here has connected to. Blocks. */
    public SocketOwner answer(Message.WhoseSocket question) {
        return ownerOf(SourceHosts.linkIn(question));
    }

    private SocketOwner ownerOf(Link link) {
        return TcpSockets.clientOf(link).map(this::ownerOf).orElse(NOT_FOUND);
    }

    private SocketOwner ownerOf(int pid) {
        return jobs.fences()
                .memberOf(pid)
                .map(member -> member.jobId().orElse(""))
                .or(() -> jobByDescent(pid))
                .map(job -> new SocketOwner(true, true, job))
                .orElse(NO_JOB);
    }

    /** For a task behind its scheduler's own fence, or one that started while the daemon was down. */
    private Optional<String> jobByDescent(int pid) {
        var processes = new ProcSnapshot();
        List<Stat> lineage = processes.stat(pid).map(processes::lineage).orElse(List.of());
        return jobs.files.all().stream()
                .filter(JobRecord::fenced)
                .filter(record ->
                        lineage.stream().anyMatch(ancestor -> jobs.systems.isRootOf(record, ancestor, processes)))
                .map(record -> record.run().id())
                .findFirst();
    }
}
