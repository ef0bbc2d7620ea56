package org.gpulease.monitoring.web;

import java.util.concurrent.CompletableFuture;

/** What is served at a path. It is asked at most once a second, however many clients there are. */
@FunctionalInterface
public interface Route {
    CompletableFuture<Content> get();
}
