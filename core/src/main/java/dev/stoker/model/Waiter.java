package dev.stoker.model;

import java.util.List;

/**
 * Tasks that are ready and lack devices.
 *
 * @param devices the keys of those that would do
 * @param lastGrant when this waiter last got a device, or 0
 */
public record Waiter(
        Party party, Needs needs, List<String> devices, int tasks, int priority, long since, long lastGrant) {}
