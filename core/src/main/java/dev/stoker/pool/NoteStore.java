package dev.stoker.pool;

import java.util.List;
import java.util.Optional;

/** Small texts by name, which a pool and its agents can all reach. Any call may throw a StorageException. */
public interface NoteStore {
    List<String> names();

    Optional<String> read(String name);

    /** Writes a note unless its name is taken, and says whether it did. A note never changes. */
    boolean create(String name, String text);

    void remove(String name);
}
