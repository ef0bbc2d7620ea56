package org.gpulease.system.harness;

import java.util.List;

/** How a process ended. */
public record Result(int status, String out, String err) {
    public List<String> lines() {
        return out.lines().toList();
    }
}
