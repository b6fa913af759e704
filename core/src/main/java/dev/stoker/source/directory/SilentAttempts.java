package dev.stoker.source.directory;

import dev.stoker.model.Attempt;
import dev.stoker.os.Disk;
import java.nio.file.Path;
import java.util.Optional;

/** Dates the end of an attempt whose agent has fallen silent, without comparing two machines' clocks. */
final class SilentAttempts {
    private SilentAttempts() {}

    /** Its start, plus the time that the file server counted from its claim to its agent's last renewal. */
    static long endOf(SharedDirectory directory, int index, TaskRecord running) {
        Attempt attempt = running.attempt();
        if (attempt == null || !running.author().matches("\\p{XDigit}+")) {
            return attempt == null ? System.currentTimeMillis() : attempt.startedAt();
        }
        int claim = running.step();
        // Later steps of the same attempt only add notes.
        while (claim > 1 && isOf(directory.read(index, claim - 1), attempt)) {
            claim--;
        }
        Optional<Long> renewed = modified(directory.machines().resolve(running.author()));
        return attempt.startedAt()
                + modified(directory.step(index, claim))
                        .flatMap(claimed -> renewed.map(last -> Math.max(0, last - claimed)))
                        .orElse(0L);
    }

    private static boolean isOf(TaskRecord record, Attempt attempt) {
        Attempt other = record.attempt();
        return other != null && other.id() == attempt.id();
    }

    private static Optional<Long> modified(Path file) {
        return Disk.attributes(file).map(found -> found.lastModifiedTime().toMillis());
    }
}
