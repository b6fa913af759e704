package dev.stoker.cli.options;

import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.model.Where;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Which tasks a verb acts on. */
public final class SelectionOptions {
    public static final String ALL = "Every job of the queue that has not ended.";

    @Parameters(
            arity = "0..*",
            paramLabel = "JOB|TASK",
            description = "Ids, names, last, or tasks like 12.3 and 12.8..11.")
    List<String> references = new ArrayList<>();

    @Option(names = "--state", paramLabel = "STATE", description = "Only tasks in these states, like failed,lost.")
    List<String> states = new ArrayList<>();

    @Option(
            names = "--where",
            paramLabel = "CONDITION",
            description = "Only tasks with such a parameter or metric: lr=1e-3, seed=1..3 or 'loss>2'.")
    List<String> conditions = new ArrayList<>();

    @Option(names = "--all", description = ALL)
    boolean all;

    /** Refuses a bad one before anything is changed. */
    public List<Selection> read(Inspector inspector) {
        return read(inspector, references, all, states(), Where.parse(conditions));
    }

    /** For a verb that has no filters. */
    public static List<Selection> read(Inspector inspector, List<String> references, boolean all) {
        return read(inspector, references, all, Set.of(), Where.parse(List.of()));
    }

    /** picocli's own splitting would make no states of a lone comma, and so choose every task. */
    Set<TaskState> states() {
        return states.stream()
                .flatMap(list -> Stream.of(list.split(",", -1)))
                .map(TaskState::of)
                .collect(Collectors.toSet());
    }

    private static List<Selection> read(
            Inspector inspector, List<String> references, boolean all, Set<TaskState> states, Where where) {
        if (all != references.isEmpty()) {
            throw new UsageException(all ? "give --all or name jobs, not both" : "name a job, or give --all");
        }
        return all
                ? Selection.unfinished(inspector, states, where)
                : references.stream()
                        .map(reference -> Selection.of(inspector, reference).narrowed(states, where))
                        .toList();
    }
}
