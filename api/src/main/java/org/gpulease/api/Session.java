package org.gpulease.api;

/** All that a program may see and do, bound to its caller. */
public record Session(Caller caller, Leases leases, Jobs jobs, Maintenance maintenance) {}
