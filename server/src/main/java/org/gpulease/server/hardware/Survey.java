package org.gpulease.server.hardware;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.config.Tool;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Reading;
import org.gpulease.node.gpu.Device;
import org.gpulease.node.gpu.Driver;
import org.gpulease.node.gpu.DriverException;
import org.gpulease.server.core.Threads;

/** One look at the GPUs, for the subcommands that run without a daemon. */
public final class Survey implements Tool.Gpus {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final Driver driver;

    public Survey(Driver driver) {
        this.driver = driver;
    }

    @Override
    public Map<Gpu, Reading> read() {
        try {
            return CompletableFuture.supplyAsync(this::readAll, Threads.serial("driver"))
                    .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                    .join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof TimeoutException) {
                throw new Failure(ExitCode.FAILED, "the NVIDIA driver does not answer; look in dmesg");
            }
            throw Failure.within(e).orElseThrow(() -> e);
        }
    }

    private Map<Gpu, Reading> readAll() {
        Map<Gpu, Reading> readings = new LinkedHashMap<>();
        try {
            IntStream.range(0, driver.count()).forEach(index -> read(index, readings));
        } catch (DriverException e) {
            throw new Failure(ExitCode.FAILED, e.getMessage());
        } finally {
            driver.shutDown();
        }
        return readings;
    }

    private void read(int index, Map<Gpu, Reading> readings) {
        Gpu gpu = Gpu.unopened(index);
        try {
            Device device = driver.open(index);
            gpu = device.gpu();
            readings.put(gpu, new Reading.Working(device.computeMode(), device.computeProcesses()));
        } catch (DriverException e) {
            readings.put(gpu, new Reading.Faulty(e.getMessage()));
        }
    }
}
