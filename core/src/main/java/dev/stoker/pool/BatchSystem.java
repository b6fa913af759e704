package dev.stoker.pool;

import java.util.OptionalLong;

/** A provider that an agent can ask about its own allocation. */
public interface BatchSystem extends Provider {
    /** Its name in messages. */
    String title();

    /**
     * The milliseconds left to the allocation that this process is in; nothing if it has no known limit.
     *
     * @throws dev.stoker.model.StorageException in an outage
     */
    OptionalLong timeLeft();

    /** How many nodes that allocation has. Each runs an agent. */
    int nodes();
}
