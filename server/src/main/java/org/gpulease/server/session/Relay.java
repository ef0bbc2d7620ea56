package org.gpulease.server.session;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Caller;
import org.gpulease.api.Failure;
import org.gpulease.api.Leases;
import org.gpulease.api.Text;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.ipc.Credentials;
import org.gpulease.node.proc.CpuList;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Stat;
import org.gpulease.server.core.SteadyClock;
import org.gpulease.server.socket.Client;
import org.gpulease.server.socket.Connection;
import org.gpulease.server.socket.Frame;

/** A caller: the relay at the far end of a connection, as the kernel knows it. */
public final class Relay implements Caller {
    private static final ProcessId DAEMON = new ProcSnapshot()
            .stat((int) ProcessHandle.current().pid())
            .orElseThrow()
            .id();
    private static final int LONGEST_LINE = 4000;

    /** How long past its time-out a relay waits for a daemon that is away. */
    private static final Duration TIMEOUT_SLACK = Duration.ofSeconds(10);

    private final Connection connection;
    private final Frame frame;
    private final Credentials credentials;
    private final List<Stat> lineage;
    private final String cpuList;
    private final Instant since;
    private final SteadyClock clock;
    private final StringBuilder output = new StringBuilder();
    private final CompletableFuture<Void> waits = new CompletableFuture<>();

    /** Reads /proc and looks the user up, so it may block. */
    Relay(Connection connection, Frame frame, Arrival arrival, SteadyClock clock) throws IOException {
        this.clock = clock;
        this.connection = connection;
        this.frame = frame;
        this.credentials = connection.client().credentials();
        var processes = new ProcSnapshot();
        Stat client = processes
                .stat(credentials.pid())
                .filter(stat -> processes.belongsTo(stat.pid(), credentials.uid()))
                .orElseThrow(
                        () -> Failure.notAllowed(
                                "the daemon cannot see your process in /proc; ask the admin to run it as root, outside any container"));

        lineage = processes.lineage(processes
                .stat(client.parent())
                .filter(parent -> connection.client() instanceof Client.AtSocket
                        && processes.belongsTo(parent.pid(), credentials.uid()))
                .orElse(client));
        cpuList = processes.cpuList(process().pid());
        since = DAEMON.startedAfter(process().id()) ? arrival.withTicket(frame.ticket()) : arrival.time();
    }

    public Stat process() {
        return lineage.get(0);
    }

    @Override
    public List<ProcessId> lineage() {
        return lineage.stream().map(Stat::id).toList();
    }

    /** A new snapshot, which need not read the relay and its ancestors again. */
    ProcSnapshot processes() {
        ProcSnapshot processes = ProcSnapshot.knowing(lineage);
        variable("GPULEASE_STDOUT")
                .filter(number -> number.matches("\\d{1,6}"))
                .ifPresent(number -> processes.takeForStdout(process().pid(), Integer.parseInt(number)));
        return processes;
    }

    /** The processors that it may run on. */
    Set<Integer> cpus() {
        return CpuList.parse(cpuList);
    }

    public int uid() {
        return credentials.uid();
    }

    /** The same each time that this call is made. */
    public String requestId() {
        return process().id() + "-" + frame.nonce();
    }

    /** Completes when the relay has gone. */
    public CompletableFuture<Void> gone() {
        return connection.closed();
    }

    /** Lets the relay outwait a restart of the daemon, and keep its place in the queue. */
    public void issueTicket(Optional<Duration> patience) {
        connection.send("ticket " + ChronoUnit.MICROS.between(Instant.EPOCH, since));
        patience.ifPresent(
                time -> connection.send("timeout " + time.plus(TIMEOUT_SLACK).toSeconds()));
    }

    /** How much longer the caller will wait, or empty for no limit. */
    public Optional<Duration> timeLeft(Leases.Spec spec) {
        return spec.patience().map(time -> time.minus(waited()));
    }

    @Override
    public String user() {
        return credentials.user();
    }

    @Override
    public boolean isAdmin() {
        return credentials.isAdmin();
    }

    @Override
    public Optional<String> variable(String name) {
        return Optional.ofNullable(frame.variables().get(name));
    }

    @Override
    public int withheldArguments() {
        return frame.withheld();
    }

    @Override
    public Duration waited() {
        return Duration.between(since, clock.now());
    }

    /** Whether the caller is in a cgroup that denies it some GPUs. */
    public boolean isFenced() {
        return variable("GPULEASE_FENCED").isPresent();
    }

    /** Whether the caller could open just so many GPUs as it asked. */
    public boolean opens(int gpus) {
        return variable("GPULEASE_OPENS").equals(Optional.of(Integer.toString(gpus)));
    }

    /** When it first asked, which may be before the daemon last started. */
    public Instant since() {
        return since;
    }

    @Override
    public synchronized void print(String text) {
        output.append(text);
    }

    synchronized String output() {
        return output.toString();
    }

    @Override
    public void tell(String line) {
        connection.send("err " + message(frame, line));
    }

    /** The relay shows only the first such line, so a restart does not repeat it. */
    public void tellOfWait(String line) {
        connection.send("waiting " + message(frame, line));
        waits.complete(null);
    }

    /** Completes if the caller is told that it has to wait. */
    public CompletableFuture<Void> waits() {
        return waits;
    }

    /** Writes a line to its terminal, which the next record erases. */
    public void showPlace(String line) {
        connection.send("place " + message(frame, line));
    }

    /** A hook speaks into the job's output, where "prologue:" would not say whose it is. */
    static String message(Frame frame, String line) {
        String shown = line.length() <= LONGEST_LINE
                ? line
                : line.substring(0, LONGEST_LINE / 2) + " ... " + line.substring(line.length() - LONGEST_LINE / 2);
        return (frame.program().equals("gpu-free") ? "gpu-free" : "gpulease") + ": " + Text.printable(shown);
    }
}
