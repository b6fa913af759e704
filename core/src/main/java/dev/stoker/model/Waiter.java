package dev.stoker.model;

import java.util.List;

/**
 * Tasks of one job that are ready and lack devices.
 *
 * @param devices the keys of those that would do
 */
public record Waiter(Party party, Needs needs, List<String> devices, int tasks, Rank rank) {
    /**
     * What decides who goes next.
     *
     * @param running how many of the job's tasks run
     * @param since when the job last started or ended a task, or else was submitted
     * @param lastGrant when its agent last got a device, or 0
     */
    public record Rank(int priority, int running, long since, long lastGrant) {}
}
