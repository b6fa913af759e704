package dev.stoker.pool;

import java.util.Optional;
import java.util.OptionalLong;

/** A provider that an agent can ask about its own allocation. Both questions throw a StorageException in an outage. */
public interface BatchSystem extends Provider {
    /** Its name in messages. */
    String title();

    /** The milliseconds left to the allocation that this process is in; nothing if it has no limit. */
    OptionalLong timeLeft();

    /** Sends this process's allocation to the back of the queue, which ends it. Returns the reason if that is refused. */
    Optional<String> requeue();
}
