package dev.stoker.model;

/**
 * Tells a keeper from any other process, also after its pid is reused.
 *
 * @param mark which the keeper and everything it starts carry
 */
public record KeeperId(String boot, int pid, long startTicks, long mark) {}
