package dev.stoker.view;

import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Goal;
import dev.stoker.model.Job;
import dev.stoker.model.Origin;
import dev.stoker.model.Span;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.service.job.DirectoryJob;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobFilter;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.job.Selection;
import dev.stoker.service.job.Target;
import dev.stoker.service.job.TimeLeft;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code stoker status} for people. Unless all rows are asked for, or the job has a goal, its cost does not grow with a job's size. */
public final class StatusView {
    private static final int LATEST_JOBS = 20;
    private static final int MOST_ROWS = 50;

    /** How many tasks of a large job are shown in each state. */
    private static final Map<TaskState, Integer> SAMPLE =
            Map.of(TaskState.RUNNING, MOST_ROWS, TaskState.FAILED, 10, TaskState.TIMED_OUT, 5, TaskState.LOST, 5);

    private final Inspector inspector;
    private final Style style;
    private final Set<TaskState> states;
    private final JobFilter filter;
    private final boolean all;
    private Set<Long> silent = Set.of();

    public StatusView(Inspector inspector, Style style, Set<TaskState> states, JobFilter filter, boolean all) {
        this.filter = filter;
        this.inspector = inspector;
        this.style = style;
        this.states = states;
        this.all = all;
    }

    /** The one task that is chosen, or else its job. */
    public static Target target(Selection chosen) {
        return new Target(
                chosen.handle(),
                chosen.span().filter(span -> span.size() == 1).map(Span::first).orElse(null));
    }

    public void render(@Nullable Selection chosen, Sink<String> lines) {
        inspector.settled();
        silent = inspector.silent();
        if (chosen == null) {
            jobs(lines);
        } else {
            tasks(chosen, lines);
        }
    }

    private void jobs(Sink<String> lines) {
        List<JobStatus> found = inspector.jobs(all ? Integer.MAX_VALUE : LATEST_JOBS, states, filter);
        if (found.isEmpty()) {
            lines.add(
                    inspector.jobCount() == 0
                            ? "No jobs yet. `stoker run` and `stoker submit` make them."
                            : "No such jobs.");
            return;
        }
        Table table = new Table(
                style,
                style.columns(),
                lines,
                List.of("JOB", "STATE", "DONE", "RUNNING", "FAILED", "AGE", "LEFT", "NAME"));
        int shown = 0;
        for (int i = 0; i < found.size(); i++) {
            JobStatus status = found.get(i);
            if (all
                    || i < MOST_ROWS - LATEST_JOBS
                    || i >= found.size() - LATEST_JOBS
                    || status.counts().of(TaskState.RUNNING) > 0) {
                table.add(row(status));
                shown++;
            }
        }
        table.finish();
        long total = filter.isNone() ? inspector.jobCount() : found.size();
        if (!all && shown < total) {
            lines.add(style.dim(Text.count(total - shown, "more job") + "; --all shows them"));
        }
        noteSilence(lines);
        Stream.of(true, false)
                .flatMap(foreground -> found.stream()
                        .filter(status -> status.unattended() && status.job().foreground() == foreground)
                        .limit(1))
                .forEach(status -> wrap("Job " + status.job().reference() + " waits: " + status.whyWaiting(), lines));
    }

    private List<String> row(JobStatus status) {
        Counts counts = status.counts();
        Job job = status.job();
        return List.of(
                job.reference(),
                Phrases.state(style, status),
                counts.done() + "/" + counts.total(),
                Integer.toString(counts.of(TaskState.RUNNING)),
                Integer.toString(counts.failures()),
                Units.duration(
                        Math.max(1, (System.currentTimeMillis() - job.createdAt()) / Units.SECOND) * Units.SECOND),
                TimeLeft.of(status)
                        .map(left -> (TimeLeft.mustWait(status) ? "wait+" : "") + roughly(left))
                        .orElse(Phrases.UNKNOWN),
                Text.printable(job.spec().label()));
    }

    private void tasks(Selection chosen, Sink<String> lines) {
        Target target = target(chosen);
        JobStatus status = target.handle().status();
        JobHandle job = status.handle();
        heading(status, lines);
        (target.index() == null ? IncidentReport.of(job) : IncidentReport.of(job, target.task()))
                .forEach(line -> wrap("Note: " + line, lines));
        if (target.index() == null && Goal.of(job.job().spec().policy()).isPresent()) {
            // Not wrapped, so that the command can be copied.
            SearchView.summary(status).forEach(lines::add);
        }
        lines.add("");
        Table table = new Table(
                style, style.columns(), lines, List.of("TASK", "STATE", "EXIT", "TRIES", "DEVICES", "TIME", "WHAT"));
        int matching = states.stream().mapToInt(status.counts()::of).sum();
        List<Task> sample = new ArrayList<>();
        if (target.index() != null) {
            table.add(row(job, target.task()));
        } else if (!chosen.isWhole()) {
            someTasks(chosen, table);
        } else if (all || matching <= MOST_ROWS) {
            job.visit(states, task -> table.add(row(job, task)));
        } else {
            for (TaskState state : states) {
                int end = sample.size() + (states.size() == 1 ? MOST_ROWS : SAMPLE.getOrDefault(state, 3));
                if (status.counts().of(state) > 0) {
                    job.visit(EnumSet.of(state), task -> sample.add(task) && sample.size() < end);
                }
            }
            sample.stream()
                    .sorted(Comparator.comparingInt(task -> task.id().index()))
                    .forEach(task -> table.add(row(job, task)));
            table.add(List.of(style.dim(Text.count(matching - sample.size(), "more task")
                    + "; --state picks some, and --all shows them all")));
        }
        table.finish();
    }

    private void someTasks(Selection chosen, Table table) {
        AtomicInteger rows = new AtomicInteger();
        chosen.visit(
                states, task -> (rows.incrementAndGet() <= MOST_ROWS || all) && table.add(row(chosen.handle(), task)));
        if (rows.get() == 0) {
            table.add(List.of(style.dim("no such tasks")));
        } else if (rows.get() > MOST_ROWS && !all) {
            table.add(List.of(style.dim("more tasks follow; --all shows them")));
        }
    }

    private static String roughly(long millis) {
        return Units.duration(Math.ceilDiv(Math.max(1, millis), Units.SECOND) * Units.SECOND);
    }

    private void heading(JobStatus status, Sink<String> lines) {
        Job job = status.job();
        Origin origin = job.spec().origin();
        lines.add(Style.fit(
                style.bold("Job " + job.reference()) + ": "
                        + Text.printable(job.spec().label()),
                style.columns()));
        wrap(
                status.counts().describe()
                        + (job.streaming() ? ", and more may come" : "")
                        + (job.priority() == 0 ? "" : "; priority " + job.priority())
                        + TimeLeft.of(status)
                                .map(left -> "; about " + roughly(left) + " left"
                                        + (status.advances() ? "" : " once it runs"))
                                .orElse(""),
                lines);
        wrap(
                "Runs in " + origin.runDirectory()
                        + (origin.commit().isEmpty() ? "" : "; submitted at " + origin.codeVersion()),
                lines);
        if (status.counts().of(TaskState.QUEUED) > 0 || status.unattended()) {
            wrap("Waits: " + status.whyWaiting(), lines);
        }
        status.handle().machines(status.counts()).ifPresent(machines -> machines(machines, status.counts(), lines));
        noteSilence(lines);
    }

    private void machines(DirectoryJob.Machines machines, Counts counts, Sink<String> lines) {

        lines.add((counts.total() - counts.unsettled()) * 100L / counts.total() + "% settled");
        machines.allocations()
                .forEach(allocation -> lines.add(Text.printable(allocation.noun() + " " + allocation.id() + " is "
                        + allocation.state() + (allocation.reason().isEmpty() ? "" : ": " + allocation.reason()))));
        int stranded = machines.all().stream()
                .filter(machine -> !machine.alive())
                .mapToInt(machine -> machine.tasks().size())
                .sum();
        if (stranded > 0) {
            wrap("Tasks of dead machines (" + stranded + ") show as running until a live one takes them over.", lines);
        }
        if (!machines.all().isEmpty()) {
            lines.add("");
            Table table =
                    new Table(style, style.columns(), lines, List.of("MACHINE", "PID", "STATE", "HEARTBEAT", "TASKS"));
            machines.all()
                    .forEach(machine -> table.add(List.of(
                            Text.printable(machine.host()),
                            Integer.toString(machine.pid()),
                            machine.alive() ? "alive" : style.paint(TaskState.LOST, "dead"),
                            Units.duration(machine.age()) + " ago",
                            machine.tasks().stream().map(String::valueOf).collect(Collectors.joining(",")))));
            table.finish();
        }
    }

    private List<String> row(JobHandle job, Task task) {
        Attempt latest = task.latest();
        String devices = latest == null ? "" : job.devices(latest);
        return List.of(
                task.id().brief(),
                state(task),
                Objects.toString(latest == null ? null : latest.exitCode(), Phrases.UNKNOWN),
                Integer.toString(task.attempts()),
                devices.isEmpty() ? Phrases.UNKNOWN : Style.fit(Text.printable(devices), 15),
                latest == null ? Phrases.UNKNOWN : Units.duration(latest.elapsed(System.currentTimeMillis())),
                Text.printable(task.label(job.job().spec().work())));
    }

    private String state(Task task) {
        Attempt latest = task.latest();
        if (latest != null && silent.contains(latest.id())) {
            return style.paint(TaskState.LOST, "silent");
        }
        return Phrases.state(style, task);
    }

    private void noteSilence(Sink<String> lines) {
        if (!silent.isEmpty()) {
            wrap(
                    "Silent agents have " + Text.count(silent.size(), "task")
                            + " of yours, which may still run; `stoker retry` runs a task again regardless.",
                    lines);
        }
    }

    private void wrap(String text, Sink<String> lines) {
        Style.wrap(Text.printable(text), style.columns()).forEach(lines::add);
    }
}
