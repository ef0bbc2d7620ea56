package org.gpulease.system.packaging;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.Locale;
import org.gpulease.system.harness.Launch;

/** A package manager's commands, for a {@link Machine}. */
enum Installer {
    /** The machine may have no RPM database, in which to find what the package needs. */
    RPM("rpm -U --nodeps %s", "rpm --reinstall --nodeps %s", "rpm -e gpulease", "rpm"),
    /** Other packages' triggers, such as indexing all man pages, would take most of the time. */
    DEB("dpkg --no-triggers -i %s", "dpkg --no-triggers -i %s", "dpkg --no-triggers --purge gpulease", "dpkg");

    private final String install;
    private final String upgrade;
    private final String remove;
    private final String program;

    Installer(String install, String upgrade, String remove, String program) {
        this.install = install;
        this.upgrade = upgrade;
        this.remove = remove;
        this.program = program;
    }

    void install(Machine machine) {
        assumeTrue(machine.root("command -v " + program).run().status() == 0, program + " is not installed");
        machine.root(install.formatted(machine.share(Built.file(name().toLowerCase(Locale.ROOT)))))
                .succeed();
    }

    /** Installs the same version again, which runs the scripts and replaces the files as an upgrade does. */
    void upgrade(Machine machine) {
        machine.root(upgrade.formatted(machine.share(Built.file(name().toLowerCase(Locale.ROOT)))))
                .succeed();
    }

    Launch remove(Machine machine) {
        return machine.root(remove);
    }
}
