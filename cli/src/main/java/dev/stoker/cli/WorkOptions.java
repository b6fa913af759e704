package dev.stoker.cli;

import dev.stoker.model.Axis;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.model.Values;
import dev.stoker.os.Terminal;
import dev.stoker.service.WorkRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What to run. */
final class WorkOptions {
    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "A bash command on each line; - or nothing for a pipe.")
    @Nullable
    String file;

    @Option(
            names = {"-c", "--command"},
            paramLabel = "LINE",
            description = "One bash line.")
    List<String> lines = new ArrayList<>();

    @Option(
            names = {"-p", "--param"},
            paramLabel = "NAME=VALUES",
            description = "Values for {NAME}: A,B,C or 1..5. Several make a grid; the last varies fastest.")
    List<String> params = new ArrayList<>();

    @Option(
            names = "--params",
            paramLabel = "FILE",
            description = "A point for each row of CSV, TSV or JSON Lines, crossed with any -p.")
    List<String> tables = new ArrayList<>();

    @Option(names = "--chunks", paramLabel = "N", description = "N tasks, with {chunk} and {chunks}.")
    @Nullable
    String chunks;

    @Option(names = "--samples", paramLabel = "N", description = "Runs N distinct random points.")
    @Nullable
    String samples;

    @Option(names = "--shuffle", description = "Runs the points in random order.")
    boolean shuffle;

    @Option(names = "--seed", paramLabel = "S", description = "The seed of --samples and --shuffle.")
    @Nullable
    String seed;

    /** Whether no option says what to run. */
    boolean isAbsent() {
        return file == null
                && lines.isEmpty()
                && params.isEmpty()
                && tables.isEmpty()
                && chunks == null
                && samples == null
                && !shuffle;
    }

    WorkRequest request(@Nullable List<String> program) {
        if (lines.size() + (file == null ? 0 : 1) + (program == null ? 0 : 1) > 1) {
            throw new UsageException("give just one of FILE, -c LINE and -- PROGRAM"
                    + (file == null ? "" : "; " + Shell.quote(file) + " was read as a FILE"));
        }
        if (program == null && lines.isEmpty() && file == null && Terminal.is(0)) {
            throw new UsageException(
                    "there is nothing to run; give a FILE, -c LINE or -- PROGRAM, or pipe commands in");
        }
        if (lines.stream().anyMatch(String::isBlank)) {
            throw new UsageException("-c is empty; give it a bash line");
        }
        if (tables.size() > 1) {
            throw new UsageException("--params takes one file; join the tables first");
        }
        List<Axis> axes = new ArrayList<>(params.stream().map(Axis::parse).toList());
        if (chunks != null) {
            axes.addAll(Axis.chunks(Values.taskCount("--chunks", chunks)));
        }
        dev.stoker.model.Command template = program == null ? null : new dev.stoker.model.Command.Argv(program);
        return new WorkRequest(
                lines.isEmpty() ? template : new dev.stoker.model.Command.Line(lines.getFirst()),
                Objects.requireNonNullElse(file, WorkRequest.STDIN),
                axes,
                tables.isEmpty() ? null : tables.getFirst(),
                samples == null ? 0 : Values.taskCount("--samples", samples),
                shuffle,
                seed(),
                false);
    }

    private @Nullable Long seed() {
        if (seed == null) {
            return null;
        }
        if (!shuffle && samples == null) {
            throw new UsageException(
                    "--seed goes with --samples or --shuffle; to pass a seed to tasks, use -p seed=" + seed);
        }
        if (!seed.matches("-?\\d{1,18}")) {
            throw new UsageException("--seed takes a whole number, not " + Shell.quote(seed));
        }
        return Long.valueOf(seed);
    }
}
