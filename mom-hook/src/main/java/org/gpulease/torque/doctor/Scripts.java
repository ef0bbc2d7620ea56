package org.gpulease.torque.doctor;

import java.nio.file.Path;
import org.gpulease.batch.ScriptChain;

/** The scripts in a tree's libexec/torque, and whether a file that pbs_mom runs leads to one. */
record Scripts(Path tree) {
    Path named(String name) {
        return tree.resolve("libexec/torque").resolve(name);
    }

    boolean reaches(Path file, String name) {
        return ScriptChain.reaches(file, named(name));
    }
}
