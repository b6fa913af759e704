package dev.stoker.pool.provider;

import dev.stoker.os.OsPaths;
import dev.stoker.process.LogTail;
import java.nio.file.Path;

/** The file in the pool's folder to which an allocation of a batch system writes. */
record AllocationOutput(Path folder, String tag) {
    /** The allocation's number, with which the names of its files start. */
    String name() {
        return tag.substring(tag.lastIndexOf('-') + 1);
    }

    Path file() {
        return folder.resolve(name() + ".log");
    }

    String tail() {
        return String.join("\n", LogTail.lines(OsPaths.text(file()), 20));
    }
}
