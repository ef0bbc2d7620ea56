package org.gpulease.admin.doctor;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.gpulease.api.Text;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Reading;

/** The driver and each GPU, as this process finds them. */
final class DriverCheck {
    static final Finding HUNG = Finding.fail(
            "the NVIDIA driver does not answer", "dmesg | grep -E 'NVRM|Xid'  # then reset the GPU or reboot");

    private DriverCheck() {}

    static List<Finding> judge(Map<Gpu, Reading> gpus) {
        List<Finding> faults = new ArrayList<>();
        gpus.forEach((gpu, reading) -> {
            if (reading instanceof Reading.Faulty faulty) {
                faults.add(Finding.fail(faulty.reason()));
            } else if (reading instanceof Reading.Working working && working.mode() == ComputeMode.PROHIBITED) {
                faults.add(Finding.warn(
                        "GPU " + gpu.index() + " is in compute mode prohibited, so it is not leased",
                        "nvidia-smi -i " + Finding.word(gpu.uuid()) + " -c DEFAULT"));
            }
        });
        return Finding.orOk(
                faults, gpus.isEmpty() ? "this host has no NVIDIA GPU" : "the driver finds " + Text.gpus(gpus.size()));
    }

    static List<Finding> simulated(String profile) {
        return List.of(Finding.warn(
                "the GPUs are simulated (" + profile + "), so the driver is not checked",
                "remove simulate from the settings to use real ones"));
    }
}
