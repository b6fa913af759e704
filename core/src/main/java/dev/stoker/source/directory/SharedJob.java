package dev.stoker.source.directory;

import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Curve;
import dev.stoker.model.Ending;
import dev.stoker.model.Inputs;
import dev.stoker.model.Job;
import dev.stoker.model.Retries;
import dev.stoker.model.RetryState;
import dev.stoker.model.Score;
import dev.stoker.model.Task;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.model.Usage;
import dev.stoker.model.UsageException;
import dev.stoker.os.Disk;
import dev.stoker.os.Marks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A shared directory's job for those who look at it or ask something of it, from any machine. */
public final class SharedJob {
    private final SharedDirectory directory;
    private final Manifest manifest;
    private final Ledger ledger;
    private final MetricFiles metrics;
    private final Inputs inputs;
    private final String author = Long.toHexString(Marks.fresh());

    /** An agent that is alive, or that died while it had tasks. */
    public record Agent(Heartbeat heartbeat, boolean alive, List<Integer> tasks) {}

    public SharedJob(SharedDirectory directory, Manifest manifest) {
        this.directory = directory;
        this.manifest = manifest;
        ledger = new Ledger(directory, manifest.tasks());
        metrics = new MetricFiles(directory, ledger);
        inputs = directory.inputs(manifest);
    }

    public static SharedJob open(String name) {
        SharedDirectory directory = new SharedDirectory(name);
        return new SharedJob(directory, directory.existing());
    }

    /** Reads the directory again. */
    public Counts refresh() {
        ledger.readAll();
        Map<String, OptionalLong> deaths = new HashMap<>();
        new TreeMap<>(ledger.open()).forEach((index, record) -> ledger.note(index, withoutDeadAgent(record, deaths)));
        return ledger.counts();
    }

    public Job job(boolean finished) {
        return Job.shared(directory.name(), manifest.spec(), manifest.tasks(), manifest.createdAt(), finished);
    }

    public Task task(int index) {
        List<TaskRecord> steps = steps(index);
        TaskRecord last = steps.isEmpty() ? TaskRecord.UNTOUCHED : steps.getLast();
        ledger.readRequests();
        return task(index, withoutDeadAgent(last, new HashMap<>()));
    }

    public List<Attempt> attempts(int index) {
        Map<Integer, Attempt> byNumber = new TreeMap<>();
        List<TaskRecord> steps = steps(index);
        ledger.readRequests();
        steps.stream()
                .map(step -> step.step() == steps.size() ? withoutDeadAgent(step, new HashMap<>()) : step)
                .flatMap(step -> Stream.ofNullable(step.attempt()))
                .forEach(attempt -> byNumber.put(attempt.number(), attempt));
        return List.copyOf(byNumber.values());
    }

    public List<Score> scores() {
        return metrics.scores();
    }

    public TaskMetrics metrics(int index) {
        return metrics.metrics(index, task(index).attempts());
    }

    public Map<String, Curve> curves(int index) {
        return metrics.curves(index, task(index).attempts());
    }

    /** The tasks of which an attempt had an incident or was lost, in order. */
    public List<Integer> noteworthyTasks() {
        return SharedFiles.names(directory.noteworthy()).stream()
                .filter(name -> name.matches("\\d{1,8}"))
                .map(Integer::valueOf)
                .filter(index -> index < manifest.tasks())
                .sorted()
                .toList();
    }

    /** The milliseconds since a file was written, by the file system's clock. */
    public Optional<Long> age(Path file) {
        return Disk.attributes(file)
                .map(found ->
                        Math.max(0, fileSystemTime() - found.lastModifiedTime().toMillis()));
    }

    /** Runs the job's {@code --notify} command, unless that has been done since the job last ended. */
    public void notifyOnce(BooleanSupplier command) {
        new Notification(directory.requests(), this::age).send(command);
    }

    /** Refuses a job whose commands another user could have chosen. */
    public void requireOwn() {
        directory.requireOwn(manifest);
    }

    /** Visits tasks in order until the visitor returns false. */
    public void visit(Set<TaskState> states, Predicate<Task> visitor) {
        visit(states, 0, visitor);
    }

    public void visit(Set<TaskState> states, int from, Predicate<Task> visitor) {
        refresh();
        for (int index = from; index < manifest.tasks(); index++) {
            if (states.contains(knownState(index))
                    && !visitor.test(ledger.hasSucceeded(index) ? task(index) : task(index, ledger.known(index)))) {
                return;
            }
        }
    }

    /** The state as of the last refresh, without reading a file. */
    public TaskState knownState(int index) {
        return ledger.hasSucceeded(index)
                ? TaskState.SUCCEEDED
                : ledger.shown(ledger.known(index).state());
    }

    /** Whether the task had any step at the last refresh. */
    public boolean hasRun(int index) {
        return ledger.hasSucceeded(index) || ledger.open().containsKey(index);
    }

    /** Ages go by the file system's clock, which is the same for every machine. */
    public List<Agent> agents() {
        long now = fileSystemTime();
        Map<String, List<Integer>> claimed = new HashMap<>();
        ledger.open().forEach((index, record) -> {
            if (record.state() == TaskState.RUNNING) {
                claimed.computeIfAbsent(record.author(), agent -> new ArrayList<>())
                        .add(index);
            }
        });
        List<Agent> agents = new ArrayList<>();
        for (String name : SharedFiles.names(directory.machines())) {
            Path file = directory.machines().resolve(name);
            String text = SharedFiles.read(file).orElse("");
            long age = Math.max(
                    0,
                    now
                            - Disk.attributes(file)
                                    .map(found -> found.lastModifiedTime().toMillis())
                                    .orElse(0L));
            Heartbeat.parse(text, age)
                    .filter(beat -> !name.startsWith(".") && (!beat.left() || claimed.containsKey(name)))
                    .ifPresent(beat -> agents.add(new Agent(
                            beat, !beat.left() && age < manifest.lease(), claimed.getOrDefault(name, List.of()))));
        }
        agents.sort(Comparator.<Agent, String>comparing(agent -> agent.heartbeat.host())
                .thenComparingInt(agent -> agent.heartbeat.pid()));
        return agents;
    }

    /** Cancels one task, or with null the job, and returns how many tasks that is. */
    public int cancel(@Nullable Integer index) {
        int unsettled = refresh().unsettled();
        if (index == null && unsettled > 0) {
            Requests.add(directory.requests(), true, null);
        }
        return index == null ? unsettled : cancelTask(index);
    }

    /** Cancels the tasks that {@code chosen} accepts by their index and state, and counts them. */
    public int cancelEach(BiPredicate<Integer, TaskState> chosen) {
        refresh();
        return IntStream.range(0, manifest.tasks())
                .filter(index -> !knownState(index).isSettled() && chosen.test(index, knownState(index)))
                .map(this::cancelTask)
                .sum();
    }

    private int cancelTask(int index) {
        while (!ledger.hasSucceeded(index) && !ledger.known(index).state().isSettled()) {
            TaskRecord known = ledger.known(index);
            Attempt attempt = known.attempt();
            if (known.state() == TaskState.RUNNING && attempt != null) {
                Requests.add(directory.requests(), null, attempt.id());
                return 1;
            }
            directory.prepareFolder(index);
            if (ledger.append(index, known.next(author, known.retryState().in(TaskState.CANCELLED), attempt))) {
                return 1;
            }
        }
        return 0;
    }

    /** Asks the agent of a running attempt to end it, so that its task runs again. */
    public void requeue(Attempt attempt) {
        Requests.requeue(directory.requests(), attempt.id());
    }

    /** Whether the job was paused as a whole at the last refresh. */
    public boolean isPaused() {
        return !ledger.requests().pauses().jobs().isEmpty();
    }

    /**
     * The counts of the last refresh, with the tasks of dead agents as queued: they wait for a live one. A paused job's
     * queued tasks count as held, since no agent would start them.
     */
    public Counts outstanding() {
        Counts counts = ledger.counts();
        int stranded = counts.of(TaskState.QUEUED) > 0 || counts.of(TaskState.RUNNING) == 0
                ? 0
                : agents().stream()
                        .filter(agent -> !agent.alive)
                        .mapToInt(agent -> agent.tasks.size())
                        .sum();
        Map<TaskState, Integer> byState = new EnumMap<>(counts.byState());
        byState.merge(TaskState.QUEUED, stranded, Integer::sum);
        byState.merge(TaskState.RUNNING, -stranded, Integer::sum);
        if (isPaused()) {
            byState.put(TaskState.HELD, byState.remove(TaskState.QUEUED));
        }
        return new Counts(byState);
    }

    /** Queues the chosen tasks, or with null all, that did not succeed. Returns how many that is. */
    public int retry(@Nullable BiPredicate<Integer, TaskState> only) {
        checkRetry(only);
        int before = ledger.counts().of(TaskState.QUEUED);
        new TreeMap<>(ledger.open()).forEach((index, record) -> {
            if (record.state().isSettled()
                    && !record.state().isDone()
                    && (only == null || only.test(index, record.state()))) {
                ledger.append(index, record.next(author, RetryState.FRESH, record.attempt()));
            }
        });
        int queued = ledger.counts().of(TaskState.QUEUED);
        if (queued > before || ledger.requests().cancelled()) {
            Requests.add(directory.requests(), false, null);
            ledger.readRequests();
        }
        return ledger.counts().of(TaskState.QUEUED) - before;
    }

    /** Refuses what {@link #retry} would refuse. */
    public void checkRetry(@Nullable BiPredicate<Integer, TaskState> only) {
        refresh();
        if (only != null && ledger.requests().cancelled()) {
            throw new UsageException("the whole job was cancelled; retry " + directory.name() + " itself");
        }
    }

    private Task task(int index, TaskRecord record) {
        RetryState retryState = record.retryState().in(ledger.shown(record.state()));
        return new Task(
                new TaskId(0, index, directory.name()),
                manifest.spec().work().point(index, inputs),
                retryState,
                record.attempt());
    }

    /** A cancelled attempt whose agent is dead is over, although nobody may ever come to record that. */
    private TaskRecord withoutDeadAgent(TaskRecord record, Map<String, OptionalLong> deaths) {
        if (record.state() != TaskState.RUNNING
                || !record.author().matches("\\p{XDigit}+")
                || !ledger.requests().stops(record.attempt())) {
            return record;
        }
        OptionalLong death = deaths.computeIfAbsent(record.author(), this::death);
        if (death.isEmpty()) {
            return record;
        }
        Attempt attempt = record.attempt();
        long at = attempt == null
                ? death.getAsLong()
                : SilentAttempts.endOf(directory, attempt.task().index(), record);
        TaskRecord ended =
                record.ended(record.author(), new Ending(TaskRecord.CANCELLED, at, Usage.UNKNOWN), Retries.NONE);
        return new TaskRecord(record.step(), record.author(), ended.retryState(), ended.attempt());
    }

    /** The time of an agent's last renewal, if that is a whole lease ago. */
    private OptionalLong death(String agent) {
        long now = fileSystemTime();
        Path file = directory.machines().resolve(agent);
        // Opening the file makes NFS ask the server for its time.
        return SharedFiles.read(file).flatMap(text -> Disk.attributes(file)).stream()
                .mapToLong(found -> found.lastModifiedTime().toMillis())
                .filter(renewed -> now - renewed >= manifest.lease())
                .findFirst();
    }

    private List<TaskRecord> steps(int index) {
        List<TaskRecord> steps = new ArrayList<>();
        while (SharedFiles.exists(directory.step(index, steps.size() + 1))) {
            steps.add(directory.read(index, steps.size() + 1));
        }
        return steps;
    }

    /** Where this user cannot write, the local clock has to do. */
    private long fileSystemTime() {
        Path probe = directory.root().resolve(".clock-" + author);
        try {
            SharedFiles.openNew(probe).close();
            return Files.getLastModifiedTime(probe).toMillis();
        } catch (IOException e) {
            return System.currentTimeMillis();
        } finally {
            Disk.discard(probe);
        }
    }
}
