package org.gpulease.admin;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.gpulease.api.Failure;
import org.gpulease.api.config.Tool;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Inventory;
import org.gpulease.lease.Reading;
import org.gpulease.node.gpu.Device;
import org.gpulease.node.gpu.Driver;
import org.gpulease.node.gpu.DriverException;
import org.gpulease.server.hardware.ModeKeeper;
import org.gpulease.server.store.ModeStore;
import org.gpulease.server.store.RunDir;
import org.gpulease.server.threads.Threads;

/** One look at the GPUs, for the subcommands that run without a daemon. */
public record GpuProbe(Driver driver, Path runDir) implements Tool.Gpus {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @FunctionalInterface
    private interface Visit {
        void to(Device device) throws DriverException, IOException;
    }

    @FunctionalInterface
    private interface DriverCall<T> {
        T answer() throws DriverException;
    }

    @Override
    public Map<Gpu, Reading> read() {
        return withDriver(() -> readAll(device -> {}));
    }

    @Override
    public void restoreModes() {
        var store = new ModeStore(RunDir.open(runDir));
        withDriver(() -> readAll(device -> new ModeKeeper(device, store).keep(Optional.empty())));
    }

    @Override
    public Inventory inventory() {
        return withDriver(() -> {
            List<Device> cards = new ArrayList<>();
            List<Gpu> leasable = new ArrayList<>();
            int count = driver.count();
            for (int index = 0; index < count; index++) {
                Device card = driver.open(index);
                cards.add(card);
                card.instances().orElse(List.of(card)).forEach(device -> leasable.add(device.gpu()));
            }
            return new Inventory(
                    cards.stream().map(Device::gpu).toList(), leasable, driver.topology(cards), driver.cudaVersion());
        });
    }

    private <T> T withDriver(DriverCall<T> question) {
        try {
            return CompletableFuture.supplyAsync(() -> ask(question), Threads.serial("driver"))
                    .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                    .join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof TimeoutException) {
                throw new Failure("the NVIDIA driver does not answer; look in dmesg");
            }
            throw Failure.within(e).orElseThrow(() -> e);
        }
    }

    private <T> T ask(DriverCall<T> question) {
        try {
            return question.answer();
        } catch (DriverException e) {
            throw new Failure(e.getMessage());
        } finally {
            driver.shutDown();
        }
    }

    private Map<Gpu, Reading> readAll(Visit visit) throws DriverException {
        Map<Gpu, Reading> readings = new LinkedHashMap<>();
        IntStream.range(0, driver.count()).forEach(index -> read(index, visit, readings));
        return readings;
    }

    private void read(int index, Visit visit, Map<Gpu, Reading> readings) {
        Gpu gpu = Gpu.unopened(index);
        try {
            Device device = driver.open(index);
            gpu = device.gpu();
            visit.to(device);
            readings.put(gpu, new Reading.Working(device.computeMode(), device.computeProcesses()));
        } catch (DriverException | IOException e) {
            readings.put(gpu, new Reading.Faulty(String.valueOf(e.getMessage())));
        }
    }
}
