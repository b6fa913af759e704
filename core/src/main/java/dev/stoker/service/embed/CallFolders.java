package dev.stoker.service.embed;

import dev.stoker.model.Command;
import dev.stoker.model.Job;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import dev.stoker.service.home.Home;
import dev.stoker.service.home.Workspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The private directories of a program's calls. Each holds a copy of the classes that run a function; making that
 * again would add a tenth to a call, so an emptied directory serves the next one. Any thread may call this.
 */
final class CallFolders implements AutoCloseable {
    private static final String PREFIX = "call-";
    private static final String RUNNER = "runner";
    private static final long LEFTOVER_AGE = Units.HOUR;

    private @Nullable Path spare;
    private long spareSince;
    private boolean closed;

    static Path parentIn(Home home) {
        return home.directory().resolve("calls");
    }

    /** The entry of the class path that has Stoker's own part of a task. */
    static Path runnerIn(Path directory) {
        return directory.resolve(RUNNER);
    }

    /** Removes the calls whose program died before it could, once their jobs have ended. */
    static void removeLeftovers(Workspace workspace) {
        long before = System.currentTimeMillis() - LEFTOVER_AGE;
        List<Path> old = new ArrayList<>(Disk.list(parentIn(workspace.home())));
        old.removeIf(path -> Disk.attributes(path)
                .filter(file -> file.lastModifiedTime().toMillis() < before)
                .isEmpty());
        if (!old.isEmpty() && !workspace.isLab()) {
            for (Job job : workspace.jobs().latest(Integer.MAX_VALUE)) {
                Command command = job.spec().work().template();
                if (command != null && (!job.isFinished() || job.finishedAt() > before)) {
                    old.removeIf(path -> command.shellLine().contains(String.valueOf(path.getFileName())));
                }
            }
            old.forEach(CallFolders::remove);
        }
    }

    Path make(Path parent) throws IOException {
        Path used = takeSpare();
        if (used != null && parent.equals(used.getParent()) && Files.isDirectory(runnerIn(used))) {
            return used;
        }
        if (used != null) {
            remove(used);
        }
        Files.createDirectories(parent);
        Path directory = Disk.privateDirectory(parent.resolve(PREFIX + UUID.randomUUID()));
        try {
            CallClasses.copyRunner(runnerIn(directory));
            return directory;
        } catch (IOException | RuntimeException e) {
            remove(directory);
            throw e;
        }
    }

    /** Removes all that is the call's own. The new name keeps a task that is still ending from writing there. */
    void recycle(Path directory) {
        Path renamed = directory.resolveSibling(PREFIX + UUID.randomUUID());
        try {
            Files.move(directory, renamed);
            Disk.list(renamed).stream()
                    .filter(entry -> !entry.equals(runnerIn(renamed)))
                    .forEach(Disk::removeTree);
            if (keepSpare(renamed)) {
                return;
            }
        } catch (IOException | StorageException e) {
            remove(directory);
        }
        remove(renamed);
    }

    static void remove(Path directory) {
        try {
            Disk.removeTree(directory);
        } catch (StorageException e) {
            // The results matter more than the space.
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        dropSpare();
    }

    private synchronized @Nullable Path takeSpare() {
        // Another program may be removing one that is old enough to pass for a leftover.
        if (System.currentTimeMillis() - spareSince > LEFTOVER_AGE / 2) {
            dropSpare();
        }
        Path taken = spare;
        spare = null;
        return taken;
    }

    private synchronized boolean keepSpare(Path directory) {
        if (closed || spare != null) {
            return false;
        }
        spare = directory;
        spareSince = System.currentTimeMillis();
        return true;
    }

    private void dropSpare() {
        if (spare != null) {
            remove(spare);
            spare = null;
        }
    }
}
