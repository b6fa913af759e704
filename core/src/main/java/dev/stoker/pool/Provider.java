package dev.stoker.pool;

import java.nio.file.Path;
import java.util.List;

/** Starts, lists and stops the allocations in which agents run. Each is known by a tag that the pool has chosen. */
public interface Provider {
    /** What came of a start. */
    sealed interface Start {
        record Accepted() implements Start {}

        /** Nothing was made, and it is worth trying later. */
        record Later(String why) implements Start {}

        /** It may or may not exist. */
        record Unknown(String why) implements Start {}

        /** Nothing was made, and nothing will be. */
        record Refused(String why) implements Start {}
    }

    /** One of the user's allocations that has not ended, with the provider's words for its state. */
    record Allocation(String tag, String id, boolean pending, String state, String reason) {}

    /** {@code command} is the bash line that runs the agent; {@code number} counts the pool's allocations from 0. */
    Start start(String tag, int number, String command, Path log);

    /**
     * All of the user's allocations, those of other pools too.
     *
     * @throws StorageException if that is unknown for now
     */
    List<Allocation> list();

    /** Says whether the request got through. */
    boolean stop(String tag, boolean onlyIfPending);
}
