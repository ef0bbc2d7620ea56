package org.gpulease.htcondor.site;

import java.util.List;
import java.util.Optional;
import org.gpulease.batch.Programs;
import org.gpulease.batch.RunningProgram;

/** The HTCondor of this host, which need not be there. Every call blocks. */
public final class Condor {
    public static final String NAME = "HTCondor";

    private final Optional<RunningProgram> master = RunningProgram.find("condor_master");
    private final Programs programs = new Programs(master.map(RunningProgram::bin));

    public boolean isRunning() {
        return master.isPresent();
    }

    private boolean has(String program) {
        return isRunning() || programs.has(program);
    }

    /** Empty if HTCondor is not installed, or does not run and has no configuration that could. */
    public Optional<CondorConfig> config() {
        if (!has("condor_config_val")) {
            return Optional.empty();
        }
        Programs.Result result = programs.run("condor_config_val", "-expand", "-dump");
        if (!result.succeeded() && isRunning()) {
            throw result.failure(
                    "HTCondor's configuration cannot be read",
                    "condor_config_val -summary  # mend what it names, or set CONDOR_CONFIG");
        }
        return result.succeeded() ? Optional.of(CondorConfig.parse(result.out())) : Optional.empty();
    }

    /** The pool's machines that have GPUs, as the collector knows them; none if HTCondor is not installed. */
    public List<String> gpuMachines() {
        if (!has("condor_status")) {
            return List.of();
        }
        return programs.run(
                        "condor_status", "-constraint", "TotalGPUs > 0 || OfflineGPUs =!= undefined", "-af", "Machine")
                .outOrFail("HTCondor's collector cannot be asked", "check the central manager with condor_status")
                .lines()
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .distinct()
                .sorted()
                .toList();
    }

    public static Optional<RunningProgram> startd() {
        return RunningProgram.find("condor_startd").filter(program -> program.runs("condor_startd"));
    }

    /** Has it read its configuration again. Unlike condor_reconfig, a signal needs no rights in the pool. */
    public static void reconfigure(RunningProgram startd) {
        startd.hangUp("run condor_reconfig -daemon startd");
    }
}
