package org.gpulease.monitoring.web;

/** The body of an answer, which is sent as UTF-8. */
public record Content(String type, String text) {}
