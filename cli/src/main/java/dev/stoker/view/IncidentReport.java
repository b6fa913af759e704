package dev.stoker.view;

import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Outcome;
import dev.stoker.model.Task;
import dev.stoker.model.TaskId;
import dev.stoker.model.Text;
import dev.stoker.service.job.JobHandle;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What happened to attempts that their tasks' states do not show: a line for each kind, with the tasks. */
public final class IncidentReport {
    private static final int MOST_LINES = 6;

    private IncidentReport() {}

    public static List<String> of(JobHandle job) {
        JobHandle.Noteworthy found = job.noteworthy();
        return lines(found.attempts(), found.isPartial() ? "at least " : "");
    }

    public static List<String> of(JobHandle job, Task task) {
        return lines(job.attempts(task), "");
    }

    private static List<String> lines(List<Attempt> attempts, String bound) {
        Map<String, Set<TaskId>> groups = new LinkedHashMap<>();
        for (Attempt attempt : attempts) {
            phrases(attempt)
                    .forEach(phrase -> groups.computeIfAbsent(phrase, _ -> new LinkedHashSet<>())
                            .add(attempt.task()));
        }
        List<String> lines = new ArrayList<>();
        groups.entrySet().stream()
                .sorted(Comparator.comparingInt(group -> -group.getValue().size()))
                .limit(MOST_LINES)
                .forEach(
                        group -> lines.add(Text.printable(line(List.copyOf(group.getValue()), group.getKey(), bound))));
        if (groups.size() > MOST_LINES) {
            lines.add("and " + (groups.size() - MOST_LINES) + " more like these; `stoker why TASK` shows each task's");
        }
        return lines;
    }

    private static String line(List<TaskId> tasks, String phrase, String bound) {
        return tasks.size() == 1
                ? "task " + tasks.getFirst() + " " + phrase
                : "each of " + bound + tasks.size() + " tasks (" + Phrases.list(tasks, tasks.size()) + ") " + phrase;
    }

    private static List<String> phrases(Attempt attempt) {
        List<String> phrases = new ArrayList<>(attempt.incidents().describe());
        Ending ending = attempt.ending();
        if (ending != null && ending.outcome() instanceof Outcome.Lost lost) {
            phrases.add("lost an attempt: " + lost.cause());
        }
        return phrases;
    }
}
