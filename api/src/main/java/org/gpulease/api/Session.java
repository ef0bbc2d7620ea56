package org.gpulease.api;

import org.gpulease.api.usage.History;

/** All that a program may see and do, bound to its caller. */
public record Session(
        Caller caller, Leases leases, Jobs jobs, Maintenance maintenance, History history, Cluster cluster) {}
