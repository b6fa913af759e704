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
 */
public record WorkRequest(
        @Nullable Command template,
        String file,
        List<Axis> axes,
        @Nullable String table,
        int samples,
        boolean shuffle,
        @Nullable Long seed) {
    public static final String STDIN = "-";

    boolean isRandom() {
        return shuffle || samples > 0;
    }
}
