package org.gpulease.torque.setup;

import org.gpulease.api.config.Tool;
import picocli.CommandLine.Command;

/** gpuleased setup. */
@Command(name = "setup", sortOptions = false, abbreviateSynopsis = true, description = "Says what this host is.")
public final class Setup extends Tool {
    @Override
    protected int run(Gpus gpus) {
        Host host = Host.find(settings);
        System.out.println(host.isHead() ? "head" : host.isNode() ? "node" : "login host");
        return 0;
    }
}
