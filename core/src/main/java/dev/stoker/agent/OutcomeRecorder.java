package dev.stoker.agent;

import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Device;
import dev.stoker.model.Ending;
import dev.stoker.model.Goal;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.RetryState;
import dev.stoker.model.Task;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.mps.Client;
import dev.stoker.plan.DeviceHealth;
import dev.stoker.process.LogTail;
import dev.stoker.source.Source;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** Stores the ending of an attempt, after asking whether a failure was the task's own or that of its place. */
final class OutcomeRecorder {
    private static final int LINES_SEARCHED = 40;
    private static final Pattern OUT_OF_MEMORY = Pattern.compile(
            "(?i)out.?of.?memory|RESOURCE_?EXHAUSTED|STATUS_ALLOC_FAILED|cudaErrorMemoryAllocation|OOM when allocating");

    private static final Pattern HARDWARE_ERROR = Pattern.compile(
            "(?i)uncorrectable (ECC|NVLink)|GPU is lost|fallen off the bus|no CUDA.capable device"
                    + "|No CUDA GPUs are available|busy or unavailable|CUDA (unknown error|error: unknown error|driver initialization failed)");

    private final Source source;
    private final Allocator allocator;
    private final AgentListener listener;

    OutcomeRecorder(Source source, Allocator allocator, AgentListener listener) {
        this.source = source;
        this.allocator = allocator;
        this.listener = listener;
    }

    /** The task as it now stands, or nothing if the attempt no longer owned it. */
    Optional<Task> record(Execution execution, long now) {
        ServedJob served = execution.slot().job();
        Attempt attempt = execution.notes().attempt();
        Optional<Outcome.Lost> revoked =
                execution.outcome() instanceof Outcome.Lost ? source.revocation(attempt) : Optional.empty();
        Ending ending = execution.ending(revoked.isPresent() ? revoked.get() : judge(execution));
        saveMetrics(execution, attempt, ending);
        RetryState retryState = source.finish(served.job(), attempt, ending);
        if (retryState == null) {
            // Another machine has taken the task over, and this one's user must still hear of the loss.
            Outcome loss = revoked.orElse(new Outcome.Lost("its lease lapsed before its result was stored"));
            return source.revocation(attempt)
                    .map(_ -> new Task(
                            attempt.task(),
                            execution.point(),
                            RetryState.FRESH,
                            attempt.ended(execution.ending(loss))));
        }
        if (!retryState.state().isSettled()) {
            served.invalidate();
        }
        learn(served, execution.hold().booking(), ending, retryState);
        if (ending.outcome() instanceof Outcome.Exited && !served.policy().has(Policy.Trait.TAKES_DEVICES)) {
            watchHealth(served, attempt, retryState.state() == TaskState.SUCCEEDED, now);
        }
        return Optional.of(new Task(attempt.task(), execution.point(), retryState, attempt.ended(ending)));
    }

    static boolean isFailure(Execution execution) {
        return execution.outcome() instanceof Outcome.Exited exited
                && !execution.slot().job().policy().retries().successCodes().contains(exited.code());
    }

    private void saveMetrics(Execution execution, Attempt attempt, Ending ending) {
        if (ending.outcome() instanceof Outcome.NotStarted) {
            return;
        }
        ServedJob served = execution.slot().job();
        TaskState verdict = ending.outcome().verdict(served.policy().retries());
        TaskMetrics metrics = execution.metrics().finish(source, attempt.ended(ending), verdict);
        Goal goal = Goal.of(served.policy()).orElse(null);
        if (goal != null
                && verdict == TaskState.SUCCEEDED
                && !metrics.last().containsKey(goal.metric())
                && served.takeMissingNotice()) {
            listener.notice(
                    Text.printable("warning: task " + attempt.task() + " ended without reporting " + goal.metric()
                            + (served.policy().has(JobSettings.PRUNE) ? ", so --prune has nothing to go by" : "")
                            + metrics.problems().stream()
                                    .findFirst()
                                    .map(problem -> "; it " + problem)
                                    .orElse("")));
        }
    }

    private Outcome judge(Execution execution) {
        if (!(execution.outcome() instanceof Outcome.Exited exited) || !isFailure(execution)) {
            return execution.outcome();
        }
        Booking booking = execution.hold().booking();
        if (booking.devices().stream()
                .anyMatch(key -> allocator.inventory().reading(key).fault() != null)) {
            return new Outcome.Displaced(exited.code(), Outcome.Displaced.Cause.FAULTY_DEVICE);
        }
        Client mps = execution.mps().orElse(null);
        if ((execution.hasShared() || mps != null) && logShows(execution.attempt(), OUT_OF_MEMORY)) {
            boolean capped = mps != null && mps.hasHitCap(allocator.inventory());
            return execution.hasShared() && !capped
                    ? new Outcome.Displaced(exited.code(), Outcome.Displaced.Cause.OUT_OF_SHARED_MEMORY)
                    : exited;
        }
        if (mps != null && mps.mayBeVictim()) {
            return new Outcome.Displaced(exited.code(), Outcome.Displaced.Cause.SHARED_FAULT);
        }
        return exited;
    }

    private static void learn(ServedJob served, Booking booking, Ending ending, RetryState retryState) {
        Long peak = ending.usage().peakVram();
        if (retryState.state() == TaskState.SUCCEEDED && peak != null) {
            served.learn(peak);
        } else if (ending.outcome() instanceof Outcome.Displaced displaced
                && displaced.cause() == Outcome.Displaced.Cause.OUT_OF_SHARED_MEMORY) {
            served.learn(Math.max(booking.vram(), Objects.requireNonNullElse(peak, 0L)));
        }
    }

    private static boolean logShows(Attempt attempt, Pattern error) {
        return LogTail.lines(attempt.log(), LINES_SEARCHED).stream().anyMatch(error.asPredicate());
    }

    private void watchHealth(ServedJob served, Attempt attempt, boolean succeeded, long now) {
        List<String> devices = attempt.location().booking().devices();
        if (devices.size() != 1 || Device.isOpaqueKey(devices.getFirst())) {
            return;
        }
        String device = devices.getFirst();
        DeviceHealth health = served.health();
        int index = attempt.task().index();
        if (!succeeded && logShows(attempt, HARDWARE_ERROR)) {
            health.distrust(device);
        }
        boolean wasAside = health.setAside(now).containsKey(device);
        List<Integer> again =
                succeeded ? health.succeeded(device, index) : health.failed(device, index, served.deviceCount(), now);
        for (int excused : again) {
            source.excuse(served.job(), excused);
            served.invalidate();
        }
        if (!wasAside && health.setAside(now).containsKey(device)) {
            listener.notice("GPU " + attempt.location().gpuList() + " is set aside, because job "
                    + served.job().id()
                    + "'s tasks keep failing on it. If they succeed elsewhere, they are not counted as failed.");
        }
    }
}
