package dev.stoker.model;

/** The end of an attempt. */
public record Ending(Outcome outcome, long at, Usage usage) {}
