package org.gpulease.server.http;

/** The body of an answer, which is sent as UTF-8. */
public record Content(String type, String text) {}
