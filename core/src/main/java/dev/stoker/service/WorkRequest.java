package dev.stoker.service;

import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What to run, as the user gave it.
 *
 * @param template the command of every task, or null to read commands from {@code file}
 * @param file a path, or {@code -} for stdin
 * @param table the path of a table of parameters
 * @param samples how many random points to take, or 0 for all
 * @param verbatim whether the lines have no placeholders and are taken as they come, even from a file
 */
public record WorkRequest(
        @Nullable Command template,
        String file,
        List<Axis> axes,
        @Nullable String table,
        int samples,
        boolean shuffle,
        @Nullable Long seed,
        boolean verbatim) {
    public static final String STDIN = "-";

    /** For a machine that joins a shared directory without a command. */
    public static final WorkRequest NOTHING = new WorkRequest(null, "", List.of(), null, 0, false, null, false);

    WorkRequest withSeed(long value) {
        return new WorkRequest(template, file, axes, table, samples, shuffle, value, verbatim);
    }

    boolean isRandom() {
        return shuffle || samples > 0;
    }
}
