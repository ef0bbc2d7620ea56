package org.gpulease.torque.hooks;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.gpulease.api.Failure;
import org.gpulease.api.Job;
import org.gpulease.batch.HostNames;
import org.gpulease.batch.Programs;
import org.gpulease.gpufile.GpuFile;
import org.gpulease.gpufile.GpuFileException;
import org.gpulease.lease.job.Demand;
import org.gpulease.lease.job.JobRun.HostSlots;
import org.gpulease.torque.site.TorqueVersion;

/** The GPUs that pbs_server chose for a job, which pbs_mom writes to $PBS_GPUFILE before the prologue. */
record ExecGpus(BiFunction<String, List<String>, Programs.Result> torque) {

    /** Blocks. */
    Map<String, Demand> shares(PrologueCall call, Job job) {
        Map<String, List<Integer>> chosen;
        try {
            chosen = GpuFile.read(job.gpuFile()).indicesByHost();
        } catch (GpuFileException e) {
            throw Failure.noneFree(e.getMessage());
        }
        List<String> hosts = job.hosts().stream().map(HostSlots::name).toList();
        // A MOM's $nodefile_suffix is added to the node file's names only.
        String suffix = !call.motherSuperior().isEmpty() && job.motherSuperior().startsWith(call.motherSuperior())
                ? job.motherSuperior().substring(call.motherSuperior().length())
                : "";
        boolean byMinor = readsMinors(call);
        Map<String, Demand> shares = new LinkedHashMap<>();
        chosen.forEach((name, numbers) -> shares.put(
                HostNames.find(name + suffix, hosts)
                        .or(() -> HostNames.find(name, hosts))
                        .orElseThrow(() -> Failure.noneFree(job.gpuFile() + " names " + name
                                + ", which is not a host of the job; ask the admin to" + " check the node names")),
                Demand.of(numbers.stream().sorted().toList(), byMinor)));
        return shares;
    }

    /** If qstat does not tell, a Torque that names the script to its hooks is taken for a current one. */
    private boolean readsMinors(PrologueCall call) {
        return TorqueVersion.ask(torque)
                .map(TorqueVersion::numbersGpusByMinor)
                .orElse(call.script().isPresent());
    }
}
