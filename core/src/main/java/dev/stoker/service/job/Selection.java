package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.model.Curve;
import dev.stoker.model.Job;
import dev.stoker.model.Shell;
import dev.stoker.model.Span;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.UsageException;
import dev.stoker.model.Where;
import dev.stoker.source.queue.Transitions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tasks of one job that a verb is to act on: all of them, or those of a range, some states or a {@code --where}. */
public final class Selection {
    private static final Pattern RANGE = Pattern.compile("(.+)[.:](\\d{1,9})\\.\\.(\\d{1,9})?");
    private static final Set<TaskState> ANY_STATE = Set.of(TaskState.values());
    private static final String INDEX = "task";

    private final JobHandle handle;
    private final String name;
    /** In order and apart, or null for all tasks. */
    private final @Nullable List<Span> spans;

    private final Set<TaskState> states;

    private Selection(JobHandle handle, String name, @Nullable List<Span> spans, Set<TaskState> states) {
        this.handle = handle;
        this.name = name;
        this.spans = spans;
        this.states = states;
    }

    public static Selection of(Target target) {
        Integer index = target.index();
        return new Selection(
                target.handle(), target.toString(), index == null ? null : List.of(Span.of(index)), ANY_STATE);
    }

    /** A job, a task, or a range like {@code 12.8..11}, whose end may be left out. */
    public static Selection of(Inspector inspector, String reference) {
        Matcher range = RANGE.matcher(reference);
        try {
            return of(inspector.target(reference));
        } catch (UsageException e) {
            if (!range.matches()) {
                throw e;
            }
        }
        JobHandle job = inspector.job(range.group(1));
        int first = job.task(Integer.parseInt(range.group(2))).id().index();
        int last = range.group(3) == null
                ? job.job().tasks() - 1
                : job.task(Integer.parseInt(range.group(3))).id().index();
        if (last < first) {
            throw new UsageException("the range " + Shell.quote(reference) + " ends before it starts");
        }
        return first == last
                ? of(new Target(job, first))
                : new Selection(
                        job, "tasks " + job.job().task(first) + ".." + last, List.of(new Span(first, last)), ANY_STATE);
    }

    /** Every unfinished job of the queue that has the names which {@code where} asks about. */
    public static List<Selection> unfinished(Inspector inspector, Set<TaskState> states, Where where) {
        List<Selection> all = inspector.inQueue(0).stream()
                .map(status -> of(status.handle().whole()))
                .toList();
        List<Selection> fitting = all.stream()
                .filter(each -> each.columns(each.metrics(where)).containsAll(where.names()))
                .toList();
        if (fitting.isEmpty() && !all.isEmpty()) {
            throw new UsageException("--where: no unfinished job has " + String.join(" and ", where.names()));
        }
        return fitting.stream().map(each -> each.narrowed(states, where)).toList();
    }

    /** Those in these states, or with none in any, whose parameters, last metrics and index pass {@code where}. */
    public Selection narrowed(Set<TaskState> wanted, Where where) {
        Set<TaskState> both = states.stream()
                .filter(state -> wanted.isEmpty() || wanted.contains(state))
                .collect(Collectors.toSet());
        if (where.names().isEmpty()) {
            return new Selection(handle, name, spans, both);
        }
        Set<TaskState> examined = new HashSet<>(both);
        if (both.contains(TaskState.CANCELLED)) { // A task that is being cancelled still shows as running.
            examined.add(TaskState.RUNNING);
        }
        return new Selection(handle, name, new Selection(handle, name, spans, examined).passing(where), both);
    }

    public JobHandle handle() {
        return handle;
    }

    public Job job() {
        return handle.job();
    }

    /** Whether it is the job as such, with any tasks that are still to come. */
    public boolean isWhole() {
        return spans == null && states.equals(ANY_STATE);
    }

    /** The tasks that a reference named, or nothing for a whole job. Ask before narrowing it. */
    public Optional<Span> span() {
        return spans == null || spans.size() != 1 ? Optional.empty() : Optional.of(spans.getFirst());
    }

    /** Visits those in these states, in order, until the visitor returns false. */
    public void visit(Set<TaskState> among, Predicate<Task> visitor) {
        if (spans != null && spans.isEmpty()) {
            return;
        }
        int last = spans == null ? Integer.MAX_VALUE : spans.getLast().last();
        handle.visit(
                among.stream().filter(states::contains).collect(Collectors.toSet()),
                spans == null ? 0 : spans.getFirst().first(),
                task -> task.id().index() <= last && (!covers(task.id().index()) || visitor.test(task)));
    }

    /** The attempts that run now. */
    public List<Attempt> running() {
        List<Attempt> found = new ArrayList<>();
        visit(EnumSet.of(TaskState.RUNNING), task -> {
            Stream.ofNullable(task.latest()).forEach(found::add);
            return true;
        });
        return found;
    }

    /** The whole job, or else each of the tasks. */
    public List<Target> targets() {
        if (isWhole()) {
            return List.of(handle.whole());
        }
        List<Target> found = new ArrayList<>();
        visit(ANY_STATE, task -> found.add(new Target(handle, task.id().index())));
        return found;
    }

    /** Returns how many tasks it concerns. Running ones show as cancelled once their processes are gone. */
    public int cancel() {
        return handle.cancel(this);
    }

    /** Ends the attempts that run, so that their tasks run again at no cost in retries. */
    public int requeue() {
        return handle.requeue(this);
    }

    /** Blocks until those that are being cancelled have ended. */
    public void awaitCancelled() {
        if (handle instanceof QueueJob queued && states.contains(TaskState.CANCELLED)) {
            queued.awaitCancelled(new Selection(handle, name, spans, ANY_STATE));
        }
    }

    public int hold() {
        return handle.inQueue("hold").hold(this);
    }

    public int unhold() {
        return handle.inQueue("unhold").unhold(this);
    }

    /** For an attempt that runs. */
    public boolean includes(Attempt attempt) {
        return attempt.task().job() == job().id() && includes(attempt.task().index(), TaskState.RUNNING);
    }

    boolean includes(int index, TaskState state) {
        return states.contains(state) && covers(index);
    }

    Transitions.Scope scope() {
        return new Transitions.Scope(job().id(), spans, states);
    }

    @Override
    public String toString() {
        return name;
    }

    private boolean covers(int index) {
        return spans == null
                || Collections.binarySearch(
                                spans,
                                Span.of(index),
                                (span, _) -> span.last() < index ? -1 : span.first() > index ? 1 : 0)
                        >= 0;
    }

    private List<Span> passing(Where where) {
        Map<Integer, Map<String, Double>> metrics = metrics(where);
        where.requireAmong(columns(metrics));
        List<Span> found = new ArrayList<>();
        visit(ANY_STATE, task -> {
            int index = task.id().index();
            if (where.test(column -> value(task, metrics.getOrDefault(index, Map.of()), column))) {
                boolean adjoins = !found.isEmpty() && found.getLast().last() == index - 1;
                found.add(new Span(adjoins ? found.removeLast().first() : index, index));
            }
            return true;
        });
        return found;
    }

    /** The last values of each task, unless the parameters answer every condition. */
    private Map<Integer, Map<String, Double>> metrics(Where where) {
        Map<Integer, Map<String, Double>> found = new HashMap<>();
        if (!job().spec().work().names().containsAll(where.names())) {
            handle.scores()
                    .forEach(score -> found.put(score.index(), score.metrics().last()));
        }
        return found;
    }

    private Set<String> columns(Map<Integer, Map<String, Double>> metrics) {
        Set<String> columns = new LinkedHashSet<>(job().spec().work().names());
        metrics.values().forEach(values -> columns.addAll(values.keySet()));
        columns.add(INDEX);
        return columns;
    }

    private static @Nullable String value(Task task, Map<String, Double> metrics, String column) {
        Double metric = metrics.get(column);
        return task.point()
                .params()
                .getOrDefault(
                        column,
                        metric != null
                                ? Curve.format(metric)
                                : column.equals(INDEX)
                                        ? Integer.toString(task.id().index())
                                        : null);
    }
}
