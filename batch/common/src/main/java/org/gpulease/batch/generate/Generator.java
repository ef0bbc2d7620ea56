package org.gpulease.batch.generate;

import java.io.IOException;
import java.util.List;
import org.gpulease.api.Failure;
import org.gpulease.api.config.Tool;
import org.gpulease.lease.Inventory;

/** A subcommand of {@code gpuleased generate}: prints a batch system's configuration for this host's GPUs. */
public abstract class Generator extends Tool {
    /** The whole output, or a {@link Failure}, so that nothing half right is printed. */
    protected abstract List<String> lines(Inventory inventory) throws IOException;

    @Override
    protected final int run(Gpus gpus) throws IOException {
        lines(gpus.inventory()).forEach(System.out::println);
        if (System.out.checkError()) {
            throw new Failure("the output could not be written; check the disk or pipe that it goes to");
        }
        return 0;
    }
}
