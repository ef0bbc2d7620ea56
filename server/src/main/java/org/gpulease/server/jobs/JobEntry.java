package org.gpulease.server.jobs;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Job;
import org.gpulease.api.Jobs;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.lease.job.JobRun;
import org.gpulease.server.session.Relay;

/** {@link Jobs#enter}, for one caller. */
record JobEntry(JobService service, Relay relay) {

    /** @param current the job that the caller is in already */
    CompletableFuture<Map<String, String>> enter(String typed, Optional<Job> current) {
        JobRecord record = find(typed);
        JobRun run = record.run();
        if (!run.user().equals(relay.user())) {
            throw new Failure(
                    ExitCode.NOT_ALLOWED,
                    "job %s is %s's; only its owner may enter it".formatted(run.id(), run.user()));
        } else if (current.filter(job -> !job.id().equals(run.id())).isPresent()) {
            throw notFromHere("in job " + current.orElseThrow().id());
        }
        var member = new Fences.Member(run.user(), Optional.of(run.id()));
        return (record.fenced() ? service.fences().enclose(relay.process().id(), member) : completedFuture(true))
                .thenApplyAsync(
                        inside -> {
                            if (!inside) {
                                throw notFromHere("behind another fence");
                            }
                            var variables = new HashMap<>(service.systems
                                    .of(run)
                                    .variablesOf(BatchSystems.jobOf(run), record.onMotherSuperior()));
                            variables.put("GPULEASE_JOB_ID", run.id());
                            return variables;
                        },
                        service.thread);
    }

    private static Failure notFromHere(String where) {
        return new Failure(
                ExitCode.NOT_ALLOWED, "this process is " + where + "; log in to this host from outside any job");
    }

    /** Torque's tools show an id with its server's name whole, cut short or left off. */
    private JobRecord find(String typed) {
        return service.files
                .find(typed)
                .or(() -> {
                    List<JobRecord> longer = service.files.all().stream()
                            .filter(record -> record.run().id().startsWith(typed.contains(".") ? typed : typed + "."))
                            .toList();
                    return longer.size() == 1 ? longer.stream().findFirst() : Optional.empty();
                })
                .orElseThrow(() -> new Failure(
                        ExitCode.FAILED, "%s knows no job '%s'; %s".formatted(service.node.name(), typed, remedy())));
    }

    private String remedy() {
        List<String> own = service.files.all().stream()
                .map(JobRecord::run)
                .filter(run -> run.user().equals(relay.user()))
                .map(JobRun::id)
                .sorted()
                .toList();
        return own.isEmpty() ? "run this on a host where it has GPUs" : "yours here are " + String.join(", ", own);
    }
}
