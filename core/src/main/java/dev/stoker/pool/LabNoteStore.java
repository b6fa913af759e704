package dev.stoker.pool;

import dev.stoker.source.lab.Lab;
import java.util.List;
import java.util.Optional;

/** Notes in a lab's queue, where only their role can see them. A lab has no shared file system. */
public record LabNoteStore(Lab lab, String folder) implements NoteStore {
    @Override
    public List<String> names() {
        return lab.noteNames(folder);
    }

    @Override
    public Optional<String> read(String name) {
        return lab.note(folder, name);
    }

    @Override
    public boolean create(String name, String text) {
        return lab.createNote(folder, name, text);
    }

    @Override
    public void remove(String name) {
        lab.removeNote(folder, name);
    }
}
