package dev.stoker.service.submit;

import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Law;
import dev.stoker.model.SettingValues;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What to run, as the user gave it.
 *
 * @param template the command of every task, or null to read commands from {@code file}
 * @param file a path, or {@code -} for stdin
 * @param verbatim whether the lines have no placeholders and are taken as they come, even from a file
 * @param independent whether the user vouches that no line needs an earlier one
 */
public record WorkRequest(@Nullable Command template, String file, boolean verbatim, boolean independent, Sweep sweep) {
    public static final String STDIN = "-";

    /** For a machine that joins a shared directory without a command. */
    public static final WorkRequest NOTHING = lines("", Sweep.NONE);

    /**
     * The points to run the commands at.
     *
     * @param table the path of a table of parameters
     * @param laws of the parameters that are drawn at random
     * @param samples how many points to draw from the laws; without laws, how many of the points to take, or 0 for all
     * @param shuffles whether the points come in random order
     */
    public record Sweep(
            List<Axis> axes,
            @Nullable String table,
            List<Law> laws,
            int samples,
            boolean shuffles,
            @Nullable Long seed) {
        public static final Sweep NONE = over(List.of());

        public static Sweep over(List<Axis> axes) {
            return of(axes, null, SettingValues.NONE);
        }

        public static Sweep of(List<Axis> axes, @Nullable String table, SettingValues given) {
            List<Axis> chunks = given.has(JobSettings.CHUNKS) ? Axis.chunks(given.get(JobSettings.CHUNKS)) : List.of();
            boolean isRandom = given.has(JobSettings.SHUFFLE) || given.has(JobSettings.SAMPLES);
            List<Law> laws =
                    given.get(JobSettings.RANDOM).stream().map(Law::parse).toList();
            if (!laws.isEmpty() && !given.has(JobSettings.SAMPLES)) {
                throw new UsageException("--random needs --samples N, the number of points to draw");
            }
            return new Sweep(
                    Stream.concat(axes.stream(), chunks.stream()).toList(),
                    table,
                    laws,
                    given.get(JobSettings.SAMPLES),
                    laws.isEmpty() ? isRandom : given.has(JobSettings.SHUFFLE),
                    given.has(JobSettings.SEED) ? readSeed(given.get(JobSettings.SEED), isRandom) : null);
        }

        boolean isRandom() {
            return shuffles || !laws.isEmpty();
        }

        private static Long readSeed(String seed, boolean isRandom) {
            if (!isRandom) {
                throw new UsageException(
                        "--seed goes with --samples or --shuffle; to pass a seed to tasks, use -p seed=" + seed);
            }
            if (!seed.matches("-?\\d{1,18}")) {
                throw new UsageException("--seed takes a whole number, not " + Shell.quote(seed));
            }
            return Long.valueOf(seed);
        }
    }

    public static WorkRequest of(Command template, Sweep sweep) {
        return new WorkRequest(template, STDIN, false, false, sweep);
    }

    public static WorkRequest lines(String file, Sweep sweep) {
        return new WorkRequest(null, file, false, false, sweep);
    }

    public static WorkRequest verbatimLines(String file) {
        return new WorkRequest(null, file, true, false, Sweep.NONE);
    }

    public WorkRequest asIndependent() {
        return new WorkRequest(template, file, verbatim, true, sweep);
    }

    WorkRequest withSeed(long seed) {
        return new WorkRequest(
                template,
                file,
                verbatim,
                independent,
                new Sweep(sweep.axes, sweep.table, sweep.laws, sweep.samples, sweep.shuffles, seed));
    }
}
