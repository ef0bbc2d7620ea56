package org.gpulease.node.proc;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** This process's descriptors. */
public final class OpenFiles {
    private OpenFiles() {}

    public static int limit() {
        Matcher soft = Pattern.compile("Max open files +(\\d{1,9}) ")
                .matcher(ProcFile.read("self/limits").orElse(""));
        return soft.find() ? Integer.parseInt(soft.group(1)) : 1 << 20;
    }
}
