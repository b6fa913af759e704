package dev.stoker.cli.top;

import static dev.stoker.cli.top.MachinePanel.cell;

import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.model.StokerException;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.process.LogTail;
import dev.stoker.service.job.FailureCause;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.job.Outline;
import dev.stoker.service.machine.Trends;
import dev.stoker.view.Phrases;
import dev.stoker.view.Style;
import dev.stoker.view.Words;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Lines for jobs and tasks. Only what is on the screen is read, and that once for each refresh. */
final class TaskTable {
    private static final int LONGEST_TEXT = 600;
    private static final int BAR = 10;
    private static final int WIDE = 72;

    private final Inspector inspector;
    private final Style style;
    private final Map<String, Cells> known = new HashMap<>();
    private final Map<String, String> reasons = new HashMap<>();

    private Set<Long> silent = Set.of();

    private record Cells(
            String id,
            String state,
            String priority,
            String place,
            String time,
            String what,
            String bar,
            String detail) {}

    TaskTable(Inspector inspector, Style style) {
        this.inspector = inspector;
        this.style = style;
    }

    void forget() {
        known.clear();
        reasons.clear();
        silent = inspector.silent();
    }

    /** A heading, and a line for each entry. */
    List<String> lines(List<Outline.Entry> entries, int selected, int columns) {
        List<Cells> rows = new ArrayList<>(
                List.of(new Cells("TASK", "STATE", "PRI", "ON", "TIME", "WHAT", "", "OUTPUT OR REASON")));
        entries.forEach(entry -> rows.add(known.computeIfAbsent(entry.target().toString(), _ -> cells(entry))));
        int id = widest(rows, Cells::id, columns / 4);
        int priority = widest(rows, Cells::priority, 8);
        int place = widest(rows, Cells::place, columns / 6);
        int rest = columns - id - 13 - (columns >= WIDE ? priority + place + 10 : 0);
        int what = widest(rows, Cells::what, Math.max(4, rest * 2 / 5));
        List<String> lines = new ArrayList<>();
        for (Cells row : rows) {
            boolean chosen = lines.size() == selected + 1 && !lines.isEmpty();
            String line = Style.fit(
                    (chosen ? "›" : " ") + cell(row.id, id) + " " + cell(row.state, 9) + " "
                            + (columns >= WIDE
                                    ? cell(row.priority, priority) + " " + cell(row.place, place) + " "
                                            + cell(row.time, 7) + " "
                                    : "")
                            + cell(row.what, what) + "  "
                            + (Style.width(row.bar + row.detail) <= rest - what ? row.bar : "") + row.detail,
                    columns);
            lines.add(lines.isEmpty() ? style.dim(line) : chosen ? style.inverse(Style.pad(line, columns)) : line);
        }
        return lines;
    }

    String rule(String remark, int columns) {
        String end = remark.isEmpty() ? "" : " " + remark + " ─";
        return style.dim("─".repeat(Math.max(0, columns - Style.width(end))) + end);
    }

    /** The full text for the selected line, which the table had to cut. */
    List<String> footnote(Outline.Entry entry, int rows, int columns) {
        Task task = taskOf(entry);
        TaskState state = task == null ? entry.status().state() : task.state();
        String text = task == null
                ? entry.status().counts().describe()
                : clip(task.command().shellLine());
        if (state == TaskState.QUEUED
                || (task == null && entry.status().counts().of(TaskState.QUEUED) > 0)) {
            text = "Waits: " + clip(task == null ? reason(entry.status()) : why(entry, task));
        }
        List<String> lines = new ArrayList<>(Style.wrap(text, columns - 1));
        if (lines.size() > rows) {
            lines = new ArrayList<>(List.of(
                    lines.getFirst(),
                    String.join(
                            " ",
                            lines.subList(1, lines.size()).stream()
                                    .map(String::strip)
                                    .toList())));
        }
        return lines.stream().limit(rows).map(line -> style.dim(" " + line)).toList();
    }

    /** A job of one task stands for that task. */
    @Nullable
    Task taskOf(Outline.Entry entry) {
        Job job = entry.status().job();
        return entry.task() == null && job.tasks() == 1 && !job.streaming()
                ? entry.status().handle().task(0)
                : entry.task();
    }

    private Cells cells(Outline.Entry entry) {
        Job job = entry.status().job();
        Counts counts = entry.status().counts();
        Task task = taskOf(entry);
        boolean isJob = entry.task() == null;
        String id = task == null || isJob
                ? style.bold(job.reference())
                : "  " + task.id().brief();
        String priority = isJob && job.priority() != 0 ? "%+d".formatted(job.priority()) : "";
        String label = task == null || isJob
                ? style.bold(clip(job.spec().label()))
                : clip(task.label(job.spec().work()));
        long now = System.currentTimeMillis();
        if (task == null) {
            int done = counts.total() - counts.unsettled();
            String detail = done + "/" + counts.total()
                    + (counts.failures() > 0 ? style.paint(TaskState.FAILED, "  " + counts.failures() + " failed") : "")
                    + (counts.of(TaskState.QUEUED) > 0 ? "  " + counts.of(TaskState.QUEUED) + " queued" : "")
                    + (counts.of(TaskState.HELD) > 0 ? "  " + counts.of(TaskState.HELD) + " held" : "");
            String age = job.finishedAt() < 0
                    ? ""
                    : Words.wholeSeconds((job.isFinished() ? job.finishedAt() : now) - job.createdAt());
            return new Cells(
                    id,
                    Phrases.state(style, entry.status()),
                    priority,
                    "",
                    age,
                    label,
                    style.bar(done, counts.total(), BAR) + " ",
                    detail);
        }
        Attempt attempt = task.state() == TaskState.QUEUED || task.state() == TaskState.HELD ? null : task.latest();
        String why = task.state() == TaskState.SUCCEEDED ? "" : clip(why(entry, task));
        String output = attempt == null
                ? ""
                : clip(output(entry.status().handle(), attempt, task.state().isFailure()));
        return new Cells(
                id,
                attempt != null && silent.contains(attempt.id())
                        ? style.paint(TaskState.LOST, "silent")
                        : Phrases.state(style, task),
                priority,
                attempt == null ? "" : place(attempt.location()),
                attempt == null ? "" : Words.wholeSeconds(attempt.elapsed(now)),
                label,
                "",
                (task.state().isFailure() ? style.paint(task.state(), why) : style.dim(why))
                        + (why.isEmpty() || output.isEmpty() ? "" : "  ")
                        + output);
    }

    private static String output(JobHandle job, Attempt attempt, boolean failed) {
        try {
            return failed ? FailureCause.of(attempt, job.log(attempt)).text() : LogTail.lastLine(job.log(attempt));
        } catch (UsageException | StokerException outOfReach) {
            // Opening the log says why.
            return "";
        }
    }

    private String why(Outline.Entry entry, Task task) {
        return task.state() == TaskState.QUEUED && task.retryState().notBefore() <= System.currentTimeMillis()
                ? reason(entry.status())
                : entry.status().handle().why(task);
    }

    private String reason(JobStatus status) {
        return reasons.computeIfAbsent(status.job().reference(), _ -> status.whyWaiting());
    }

    private static String place(Attempt.Location location) {
        return Text.printable(Trends.place(location.host(), location.gpus().isEmpty() ? "cpu" : location.gpuList()));
    }

    private static String clip(String text) {
        return Text.printable(text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) + "…" : text);
    }

    private static int widest(List<Cells> rows, Function<Cells, String> column, int most) {
        return Math.min(
                most, rows.stream().map(column).mapToInt(Style::width).max().orElse(0));
    }
}
