package org.gpulease.htcondor.hooks;

import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import org.gpulease.api.Adoption;
import org.gpulease.api.Job;
import org.gpulease.api.JobVariables;
import org.gpulease.batch.RunningProgram;
import org.gpulease.htcondor.site.Condor;
import org.gpulease.lease.Gpu;

/** Finds the jobs that have GPUs here, for a daemon that was not there when they began. */
record RunningJobs(Path runDir, String host, Starters starters) {
    /** The starter's own files belong to the job's user, so this goes by the variables that it gave the job. */
    List<Adoption> on(List<Gpu> installed) {
        return Starters.all()
                .flatMap(starter -> ProcessHandle.of(starter.pid()).stream()
                        .flatMap(ProcessHandle::children)
                        .flatMap(child -> adoption(starter, child, installed).stream())
                        .limit(1))
                .toList();
    }

    private Optional<Adoption> adoption(RunningProgram starter, ProcessHandle child, List<Gpu> installed) {
        Function<String, Optional<String>> variable = name -> RunningProgram.variableOf(child.pid(), name);
        List<String> ids = GpuIds.split(variable.apply("_CONDOR_AssignedGPUs").orElse(""));
        // A child with neither may be a file transfer, whose job's hooks are yet to run.
        boolean isJob = !ids.isEmpty() || variable.apply("GPULEASE_JOB_ID").isPresent();
        if (!isJob || !starters.agrees(starter, ids)) {
            return Optional.empty();
        }
        List<Gpu> gpus = installed.stream()
                .filter(gpu -> !Collections.disjoint(GpuIds.of(gpu), ids))
                .toList();
        // A job from before set-up has not been through the wrapper.
        String id = variable.apply("GPULEASE_JOB_ID")
                .filter(given -> given.matches("[0-9]+\\.[0-9]+\\.[\\w-]+") && Job.isId(given))
                .orElse("starter." + starter.pid());
        return child.info()
                .user()
                .filter(user -> !gpus.isEmpty())
                .map(user -> new Adoption(
                        Job.onOneHost(Condor.NAME, id, "", user, host, JobVariables.gpuFile(runDir, id)),
                        gpus,
                        Map.of(),
                        !ids.get(0).startsWith("CUDA"),
                        OptionalInt.of(Math.toIntExact(starter.pid()))));
    }
}
