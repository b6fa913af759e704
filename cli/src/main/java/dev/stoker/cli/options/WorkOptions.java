package dev.stoker.cli.options;

import dev.stoker.model.Axis;
import dev.stoker.model.Command;
import dev.stoker.model.JobSettings;
import dev.stoker.model.SettingValues;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.os.terminal.Terminal;
import dev.stoker.service.submit.LoadedWork;
import dev.stoker.service.submit.WorkRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What to run. */
public final class WorkOptions {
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

    @Option(names = "--lines", description = "Runs each line as a task, even if the file looks like a script.")
    boolean independent;

    /** What to tell a user who wrote the command as for GNU parallel. */
    public Optional<String> warning(List<String> arguments, Function<List<String>, String> typed) {
        boolean hasItems = params.isEmpty() && tables.isEmpty() && LoadedWork.hasRedirectedStdin();
        return ParallelHabits.warning(arguments, lines.isEmpty() ? "" : lines.getFirst(), hasItems, typed);
    }

    /** Whether no option says what to run. */
    public boolean isAbsent(SettingValues given) {
        return file == null
                && lines.isEmpty()
                && params.isEmpty()
                && tables.isEmpty()
                && Stream.of(JobSettings.CHUNKS, JobSettings.RANDOM, JobSettings.SAMPLES, JobSettings.SHUFFLE)
                        .noneMatch(given::has);
    }

    /** For {@code add}, where values need no command. With {@code samples}, stdin is not read either. */
    public WorkRequest addition(@Nullable List<String> program, boolean samples) {
        return program == null && file == null && lines.isEmpty() && (samples || !params.isEmpty() || !tables.isEmpty())
                ? WorkRequest.lines("", sweep(SettingValues.NONE))
                : request(program, SettingValues.NONE);
    }

    /** These options, as they can be typed again. */
    public List<String> words(@Nullable List<String> program) {
        List<String> words = new ArrayList<>();
        params.forEach(param -> words.addAll(List.of("-p", param)));
        tables.forEach(table -> words.addAll(List.of("--params", table)));
        lines.forEach(line -> words.addAll(List.of("-c", line)));
        words.addAll(independent ? List.of("--lines") : List.of());
        words.addAll(file == null ? List.of() : List.of(file));
        if (program != null) {
            words.add("--");
            words.addAll(program);
        }
        return words;
    }

    public WorkRequest request(@Nullable List<String> program, SettingValues given) {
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
        WorkRequest.Sweep sweep = sweep(given);
        if (program != null || !lines.isEmpty()) {
            if (independent) {
                throw new UsageException("--lines goes with a FILE or a pipe of commands");
            }
            return WorkRequest.of(
                    program != null ? new Command.Argv(program) : new Command.Line(lines.getFirst()), sweep);
        }
        WorkRequest request = WorkRequest.lines(Objects.requireNonNullElse(file, WorkRequest.STDIN), sweep);
        return independent ? request.asIndependent() : request;
    }

    private WorkRequest.Sweep sweep(SettingValues given) {
        if (tables.size() > 1) {
            throw new UsageException("--params takes one file; join the tables first");
        }
        return WorkRequest.Sweep.of(
                params.stream().map(Axis::parse).toList(), tables.isEmpty() ? null : tables.getFirst(), given);
    }
}
