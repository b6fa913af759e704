package dev.stoker.service.daemon;

import dev.stoker.model.Attempt;
import dev.stoker.model.StorageException;
import dev.stoker.os.Disk;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import dev.stoker.service.home.Workspace;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** An agent that dies between starting a keeper and storing its claim, or just after a result, leaves a journal behind. */
final class StrayJournals {
    private StrayJournals() {}

    /** Removes those that belong to no running attempt and no living keeper. */
    static void discard(Workspace workspace) {
        List<Path> found = Disk.list(workspace.home().journals());
        if (found.isEmpty() || workspace.isLab()) {
            return;
        }
        try {
            // An agent starts and claims a keeper in one transaction, so during this one no keeper is unclaimed.
            workspace.queue().store(() -> {
                Set<Long> marks = new HashSet<>();
                Processes.all().forEach(pid -> marks.add(Marks.of(pid)));
                for (Attempt attempt : workspace.queue().tasks().running()) {
                    marks.add(attempt.location().keeper().mark());
                }
                for (Path file : found) {
                    String name = String.valueOf(file.getFileName());
                    if (name.matches("[0-7]\\p{XDigit}{15}") && !marks.contains(Long.parseLong(name, 16))) {
                        Disk.discard(file);
                    }
                }
            });
        } catch (StorageException e) {
            // They do no harm, and the next agent tries again.
        }
    }
}
