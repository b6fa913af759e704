package dev.stoker.pool;

import dev.stoker.os.Disk;
import dev.stoker.source.directory.SharedFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Notes as the files of a folder in a shared directory. */
public record FileNoteStore(Path folder) implements NoteStore {
    @Override
    public List<String> names() {
        return SharedFiles.names(folder);
    }

    @Override
    public Optional<String> read(String name) {
        return SharedFiles.read(folder.resolve(name));
    }

    @Override
    public boolean create(String name, String text) {
        return SharedFiles.create(SharedFiles.folder(folder).resolve(name), text);
    }

    @Override
    public void remove(String name) {
        Disk.discard(folder.resolve(name));
    }
}
