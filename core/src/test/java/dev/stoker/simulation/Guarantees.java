package dev.stoker.simulation;

import dev.stoker.model.Attempt;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Needs;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.RetryState;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.os.Fd;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

/** Holds what the sources have stored against what has really happened, after each step that changed either. */
final class Guarantees {
    final List<SimJob> jobs = new ArrayList<>();

    /** The attempts whose reason to stop could not be stored, so that only their agent knew it. */
    final Set<Long> stoppedUnrecorded = new HashSet<>();

    private final World world;
    private final Map<Long, TaskRun> runs = new LinkedHashMap<>();
    private final Map<Long, Outcome> results = new HashMap<>();
    private final Map<Integer, KeeperModel> keepers = new HashMap<>();
    private final Map<Subject, RetryState> standings = new HashMap<>();
    private final Set<Subject> changed = new LinkedHashSet<>();

    private record Subject(SimJob job, int index) {
        @Override
        public String toString() {
            return job + "." + index;
        }
    }

    Guarantees(World world) {
        this.world = world;
    }

    /** From now on the job must never be lost. */
    void accept(SimJob job) {
        jobs.add(job);
        written(job);
    }

    void written(SimJob job) {
        IntStream.range(0, job.tasks).forEach(index -> written(job, index));
    }

    void written(SimJob job, int index) {
        changed.add(new Subject(job, index));
    }

    void written(Path sharedFile) {
        if (String.valueOf(sharedFile.getParent().getParent()).endsWith("/tasks")) {
            written(
                    jobs.getFirst(),
                    Integer.parseInt(sharedFile.getFileName().toString().split("\\.", -1)[0]));
        }
    }

    void keeperStarted(KeeperModel keeper) {
        keepers.put(keeper.process().pid, keeper);
    }

    /** Starts a task's processes, on the GPUs that its environment names. */
    TaskRun start(KeeperModel keeper, KeeperModel.Order order, List<Fd> hold) {
        SimJob job = jobs.stream()
                .filter(each -> each.spec.name().equals(keeper.environment.get("JOB")))
                .findFirst()
                .orElseThrow();
        List<String> visible =
                List.of(order.variables().get("CUDA_VISIBLE_DEVICES").split(",", -1));
        List<Host.Gpu> gpus = keeper.process().host.gpus.stream()
                .filter(gpu -> visible.contains(gpu.device.id()) || visible.contains(gpu.device.key()))
                .toList();
        TaskRun run = new TaskRun(job, order.attempt(), keeper, gpus, hold);
        world.note("task started", run + " under " + keeper.process() + " with GPUs " + visible);
        require(4, runs.put(run.attempt.id(), run) == null, run, "has started twice");
        require(4, !results.containsKey(run.attempt.id()), run, "has started after its result was stored");
        checkCommand(run, order);
        checkPlace(run);
        checkRetryDelay(run);
        written(job, run.attempt.task().index());
        return run;
    }

    void check() {
        List<Subject> subjects = List.copyOf(changed);
        changed.clear();
        subjects.forEach(this::check);
    }

    boolean allSettled() {
        return standings.values().stream()
                .allMatch(retryState -> retryState.state().isSettled());
    }

    List<String> unsettled() {
        return standings.entrySet().stream()
                .filter(task -> !task.getValue().state().isSettled())
                .map(task -> task.getKey() + " is " + task.getValue().state().label())
                .toList();
    }

    private void checkCommand(TaskRun run, KeeperModel.Order order) {
        List<String> typed = new ArrayList<>(SimJob.ARGUMENTS);
        typed.add(Integer.toString(run.attempt.task().index()));
        require(6, order.arguments().equals(typed), run, "runs " + order.arguments());
        Map<String, String> environment = new HashMap<>(run.keeper.environment);
        environment.putAll(order.variables());
        environment.keySet().removeIf(name -> name.matches("(STOKER|CUDA)_.*|(PET_)?MASTER_PORT|PYTHONUNBUFFERED"));
        if (run.job.spec.needs().packs()) {
            environment.remove("XLA_PYTHON_CLIENT_PREALLOCATE", "false");
            environment.remove("TF_FORCE_GPU_ALLOW_GROWTH", "true");
        }
        require(6, environment.equals(run.job.environment), run, "has the environment " + environment);
        require(6, run.keeper.origin.equals(run.job.spec.origin()), run, "runs in " + run.keeper.origin);
    }

    private void checkPlace(TaskRun run) {
        require(2, run.gpus.size() == run.job.spec.needs().deviceCount(), run, "has " + run.gpus.size() + " GPUs");
        for (TaskRun other : runsOf(new Subject(run.job, run.attempt.task().index()))) {
            require(4, other == run || !other.isAlive(), run, "is a second copy beside " + other);
        }
        checkRoom(run);
    }

    /** For a task that starts, is continued or is restored. */
    void checkRoom(TaskRun run) {
        for (Host.Gpu gpu : run.gpus) {
            gpu.runs.removeIf(other -> !other.isAlive());
            long working = gpu.runs.stream()
                    .filter(other -> other.main.isAlive() && other.needsGpus())
                    .mapToLong(other -> other.job.share())
                    .sum();
            require(2, working <= Needs.WHOLE, run, "overfills GPU " + gpu.device.id() + ": " + gpu.runs);
            long present = gpu.runs.stream()
                    .filter(TaskRun::needsGpus)
                    .mapToLong(other -> other.job.share())
                    .sum();
            require(5, present <= Needs.WHOLE, run, "got a GPU on which children of " + gpu.runs + " live");
        }
    }

    /** An agent that hears of an exit late, or after a step, knows only that it came after the start. */
    private void checkRetryDelay(TaskRun run) {
        SimJob.Stored stored = run.job.store.apply(run.attempt.task().index());
        for (Attempt earlier : stored.attempts()) {
            TaskRun failed = runs.get(earlier.id());
            if (earlier.number() == run.attempt.number() - 1
                    && failed != null
                    && earlier.ending() != null
                    && earlier.ending().outcome() instanceof Outcome.Exited) {
                long from = failed.keeper.agent.disturbed ? earlier.location().uptime() : failed.exitedAt;
                long delay = run.job.spec.policy().retries().delayAfter(1);
                require(7, world.now() - from >= delay - 2, run, "is retried after " + (world.now() - from) + " ms");
            }
        }
    }

    private void check(Subject task) {
        SimJob.Stored stored = task.job.store.apply(task.index);
        RetryState before = standings.put(task, stored.retryState());
        List<Long> ids = stored.attempts().stream().map(Attempt::id).toList();
        for (TaskRun run : runsOf(task)) {
            require(1, ids.contains(run.attempt.id()), run, "ran, and is not on record");
        }
        for (Attempt attempt : stored.attempts()) {
            if (attempt.ending() != null) {
                checkResult(task, attempt);
            } else {
                require(4, !results.containsKey(attempt.id()), task, "has lost a result");
                require(4, attempt.id() == ids.getLast(), task, "has an attempt open behind a later one");
            }
        }
        // A failure is taken back when it turns out to be the GPU's.
        require(
                4,
                before == null
                        || !before.state().isSettled()
                        || before.state() == TaskState.FAILED
                        || before.state() == stored.retryState().state(),
                task,
                "was settled, and is now " + stored.retryState().state());
        checkStanding(task, stored);
        if (stored.retryState().state().isDone() && !stored.retryState().equals(before)) {
            world.note("task " + stored.retryState().state().label(), task);
            checkMetrics(task, runs.get(ids.getLast()));
        }
    }

    private void checkStanding(Subject task, SimJob.Stored stored) {
        RetryState retryState = stored.retryState();
        List<Outcome> outcomes = stored.attempts().stream()
                .filter(attempt -> attempt.ending() != null)
                .map(attempt -> attempt.ending().outcome())
                .toList();
        boolean open = outcomes.size() < stored.attempts().size();
        Outcome last = open || outcomes.isEmpty() ? null : outcomes.getLast();
        int successes = Collections.frequency(outcomes, new Outcome.Exited(0));
        long failures =
                outcomes.stream().filter(Outcome.Exited.class::isInstance).count() - successes;
        long displaced =
                outcomes.stream().filter(Outcome.Displaced.class::isInstance).count();
        long lost = outcomes.stream().filter(Outcome.Lost.class::isInstance).count();
        require(
                4,
                successes == (retryState.state() == TaskState.SUCCEEDED ? 1 : 0),
                task,
                "is " + retryState + " after " + outcomes);
        // Only a task that has had more than its share of mishaps answers for them.
        long blamed = displaced + lost > RetryState.MOST_MISHAPS ? displaced : 0;
        require(
                7,
                retryState.failures() <= failures + blamed,
                task,
                "has spent retries, " + retryState + ", on " + outcomes);
        boolean justified = switch (retryState.state()) {
            case QUEUED, SUCCEEDED -> !open;
            case RUNNING -> open;
            case HELD -> false;
            case FAILED ->
                retryState.failures() > task.job.spec.policy().retries().count();
            case TIMED_OUT -> new Outcome.Stopped(StopReason.TIMED_OUT).equals(last);
            case PRUNED -> new Outcome.Stopped(StopReason.PRUNED).equals(last);
            case CANCELLED -> task.job.cancelled;
            case SKIPPED -> task.job.dependent && stored.attempts().isEmpty();
            case LOST -> last instanceof Outcome.Lost && displaced + lost > RetryState.MOST_MISHAPS;
        };
        require(1, justified, task, "is " + retryState.state().label() + " for no reason, after " + outcomes);
    }

    private void checkResult(Subject task, Attempt attempt) {
        Outcome outcome = attempt.ending().outcome();
        Outcome earlier = results.put(attempt.id(), outcome);
        if (outcome.equals(earlier)) {
            return;
        }
        String subject = task + " attempt " + attempt.number();
        world.note("stored " + outcome.getClass().getSimpleName(), subject + ": " + outcome.describe());
        require(4, earlier == null || outcome instanceof Outcome.Displaced, subject, "had the result " + earlier);
        TaskRun run = runs.get(attempt.id());
        KeeperModel keeper = keepers.get(attempt.location().keeper().pid());
        require(
                5,
                run == null || !run.isAlive(),
                subject,
                "has a result, which frees its GPUs, and processes that live");
        // Steps of the clock are far longer than this.
        long lasted = attempt.ending().at() - attempt.startedAt();
        require(
                7,
                outcome instanceof Outcome.NotStarted || (lasted > -Units.SECOND && lasted < Units.MINUTE),
                subject,
                "is said to have taken " + lasted + " ms");
        Integer code = outcome.exitCode();
        require(
                3,
                code == null || (run != null && run.code == code),
                subject,
                "did not end with " + outcome.describe());
        switch (outcome) {
            case Outcome.Exited _ -> {
                boolean known = !stoppedUnrecorded.contains(attempt.id());
                require(7, !run.signalled || !known, subject, "was ended by Stoker, and counts as its own exit");
                require(7, !run.gpuDied || !couldKnowOfDeadGpu(run), subject, "is blamed for its dead GPU");
            }
            case Outcome.Displaced _ -> require(7, code != 0, subject, "succeeded");
            case Outcome.NotStarted _ -> require(3, run == null, subject, "did start");
            case Outcome.Lost _ -> {
                // An agent that was told that its commit failed ends the keepers that it has no use for.
                boolean agentsLoss = keeper.agent.disturbed && (task.job.shared || run == null);
                boolean driversLoss = run != null
                        && attempt.pause().isActive()
                        && (run.cuda == CheckpointModel.State.FAILED
                                || run.failedOnGpu
                                || stoppedUnrecorded.contains(attempt.id()));
                require(
                        3,
                        keeper.process().disturbed || agentsLoss || driversLoss,
                        subject,
                        "is lost, though its keeper was not hit");
            }
            case Outcome.Stopped(StopReason reason) ->
                require(7, mayStop(task.job, attempt, reason), subject, "was stopped without cause: " + reason);
        }
    }

    /** It takes a reading, made by the task's own agent before the GPU is repaired. */
    private boolean couldKnowOfDeadGpu(TaskRun run) {
        return !run.keeper.agent.disturbed && run.main.host.driverHangsUntil == 0 && world.faultOdds > 0;
    }

    private boolean mayStop(SimJob job, Attempt attempt, StopReason reason) {
        Policy policy = job.spec.policy();
        long timeout = policy.limits().timeout();
        TaskRun run = runs.get(attempt.id());
        return switch (reason) {
            case CANCELLED -> job.cancelled;
            case TIMED_OUT ->
                timeout > 0 && (run == null || world.now() - attempt.location().uptime() - run.stoppedFor >= timeout);
            case PREEMPTED -> policy.has(JobSettings.PREEMPTIBLE);
            case PRUNED -> run != null && hasFallenBehind(run);
            case HANDED_BACK, OUT_OF_TIME, STALLED, REQUEUED -> false;
        };
    }

    /** Whether it printed NaN, or at a rung a higher loss than another task did there. */
    private boolean hasFallenBehind(TaskRun run) {
        return run.losses.contains(Double.NaN)
                || runs.values().stream()
                        .filter(other -> other.job == run.job
                                && other.attempt.task().index()
                                        != run.attempt.task().index())
                        .anyMatch(other -> IntStream.iterate(
                                        1,
                                        rung -> rung <= Math.min(run.losses.size(), other.losses.size()),
                                        rung -> 3 * rung)
                                .anyMatch(rung -> other.losses.get(rung - 1) < run.losses.get(rung - 1)));
    }

    /** However many agents have read its log, a task that is done has each point of its last attempt once. */
    private void checkMetrics(Subject task, TaskRun run) {
        TaskMetrics stored = task.job.metrics.apply(task.index);
        boolean exact = stored.rungs().reports() == run.losses.size()
                && Objects.equals(stored.last().get("loss"), run.losses.isEmpty() ? null : run.losses.getLast());
        require(4, exact, run, "printed " + run.losses + ", which is stored as " + stored);
    }

    private List<TaskRun> runsOf(Subject task) {
        return runs.values().stream()
                .filter(run -> run.job == task.job && run.attempt.task().index() == task.index)
                .toList();
    }

    private static void require(int guarantee, boolean kept, Object subject, String breach) {
        if (!kept) {
            throw new AssertionError("guarantee " + guarantee + " is broken: " + subject + " " + breach);
        }
    }
}
