package org.gpulease.server.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.Outcome;
import org.gpulease.api.RelayedProgram;
import org.gpulease.api.Session;
import org.gpulease.api.Text;
import org.gpulease.node.accounts.Accounts;
import org.gpulease.server.core.SteadyClock;
import org.gpulease.server.socket.Connection;
import org.gpulease.server.socket.Frame;
import org.gpulease.server.threads.Threads;
import org.gpulease.server.threads.UserTally;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the program that a request names, on a worker thread, and sends the relay its last records. */
public final class Dispatcher {
    private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);
    /** The kernel takes this much at once. A grant's is never more. */
    private static final int ORDINARY_OUTPUT = 8192;

    private static final int LONGEST_OUT_RECORD = 1024;

    private final FairQueue workers = new FairQueue(Threads.pool("worker", 4));

    /** The characters of long answers, until their callers have gone. */
    private final UserTally unread = new UserTally(
            new UserTally.Bounds(256 << 10, 16 << 20, 48 << 20),
            "your earlier calls have yet to read their answers; let them end first");

    private final Map<String, RelayedProgram> programs;
    private final Function<Relay, Session> sessions;
    private final SteadyClock clock;
    private final Instant start;

    public Dispatcher(Map<String, RelayedProgram> programs, Function<Relay, Session> sessions, SteadyClock clock) {
        this.clock = clock;
        this.start = clock.now();
        this.programs = programs;
        this.sessions = sessions;
    }

    /** Completes when a worker takes the request up. */
    public CompletableFuture<Void> dispatch(Connection connection, Frame frame) {
        Instant arrival = clock.now();
        var takenUp = new CompletableFuture<Void>();
        Threads.inBackground(Threads.on(turnOf(connection.client().uid()), () -> {
                    takenUp.complete(null);
                    return run(connection, frame, arrival);
                })
                .exceptionally(thrown -> failed(frame, thrown))
                .thenAccept(connection::finish));
        return takenUp;
    }

    /** No worker waits for the name service, or a few calls of one user could hold up everybody's. */
    private Executor turnOf(int uid) {
        return task ->
                Threads.whenDone(Accounts.nameOf(uid), () -> workers.of(uid).execute(task));
    }

    private CompletableFuture<List<String>> run(Connection connection, Frame frame, Instant arrival) {
        RelayedProgram program = programs.get(frame.program());
        if (program == null) {
            throw Failure.usage("this gpuleased has no such program; use the commands that came with it");
        }
        Relay relay;
        try {
            relay = new Relay(connection, frame, new Arrival(arrival, start), clock);
        } catch (IOException e) {
            throw new Failure("cannot tell who you are (" + Text.cause(e) + "); try again");
        }
        return program.run(sessions.apply(relay), frame.arguments())
                .handle((outcome, thrown) -> thrown == null ? records(frame, outcome) : failed(frame, thrown))
                .thenApply(last -> {
                    String output = relay.output();
                    if (output.length() > ORDINARY_OUTPUT) {
                        unread.takeUntil(relay.uid(), output.length(), relay.gone());
                    }
                    return after(output, last);
                });
    }

    /** Bash reads a record a byte at a time, and so a long text comes after its length instead. */
    private static List<String> after(String output, List<String> records) {
        Stream<String> printing = output.length() > LONGEST_OUT_RECORD
                ? Stream.of("bulk " + output.getBytes(UTF_8).length, output)
                : Stream.of("out " + output);
        return output.isEmpty()
                ? records
                : Stream.concat(printing, records.stream()).toList();
    }

    private static List<String> records(Frame frame, Outcome outcome) {
        if (outcome instanceof Outcome.Exec exec) {
            return List.of(
                    "export CUDA_DEVICE_ORDER=PCI_BUS_ID",
                    "export CUDA_VISIBLE_DEVICES=" + exec.visibleDevices(),
                    // A container gets only these copies, and would otherwise keep all of its job's GPUs.
                    "export APPTAINERENV_CUDA_VISIBLE_DEVICES=" + exec.visibleDevices(),
                    "export SINGULARITYENV_CUDA_VISIBLE_DEVICES=" + exec.visibleDevices(),
                    "export NVIDIA_VISIBLE_DEVICES=" + exec.uuids(),
                    "exec " + (frame.arguments().size() - exec.sentWords()));
        } else if (outcome instanceof Outcome.Enter enter) {
            return Stream.concat(
                            enter.variables().entrySet().stream()
                                    .map(variable -> "export " + variable.getKey() + "=" + variable.getValue()),
                            Stream.of("exec " + frame.arguments().size()))
                    .toList();
        } else if (outcome instanceof Outcome.Again again) {
            return List.of("again " + again.seconds());
        }
        return List.of("exit " + ((Outcome.Exit) outcome).status());
    }

    private static List<String> failed(Frame frame, Throwable thrown) {
        Failure failure = Failure.within(thrown).orElseGet(() -> {
            // A cancelled request's relay has gone, and will not read this.
            if (!(thrown.getCause() instanceof CancellationException)) {
                LOG.error("internal fault in {}", Text.printable(frame.program()), thrown);
            }
            return new Failure(Threads.INTERNAL_FAULT);
        });
        return List.of(
                "err " + Relay.message(frame, failure.getMessage()),
                "exit " + failure.code().number());
    }
}
