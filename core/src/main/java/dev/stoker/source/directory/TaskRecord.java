package dev.stoker.source.directory;

import dev.stoker.json.AttemptJson;
import dev.stoker.json.Json;
import dev.stoker.model.Attempt;
import dev.stoker.model.Ending;
import dev.stoker.model.Outcome;
import dev.stoker.model.Retries;
import dev.stoker.model.RetryState;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskState;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * One step in a task's history. Steps are numbered files, each created exclusively and never changed, so of two
 * agents that act on the same step exactly one writes the next. The last step is the task's state.
 *
 * @param step counts from 1; 0 stands for a task that has no file yet
 * @param author the agent that wrote it, which for a running task is its owner; empty if the file is unreadable
 * @param attempt the latest
 */
record TaskRecord(
        int step,
        String author,
        RetryState retryState,
        @Nullable Attempt attempt) {
    static final TaskRecord UNTOUCHED = new TaskRecord(0, "", RetryState.FRESH, null);

    /** How an attempt ends that was cancelled after its agent had died. */
    static final Outcome CANCELLED = new Outcome.Stopped(StopReason.CANCELLED);

    /** Machines come and go, so a task here is allowed more losses than one in a queue. */
    private static final int MOST_LOSSES = 10;

    TaskState state() {
        return retryState.state();
    }

    boolean ranOutOfTime() {
        return attempt != null
                && attempt.ending() != null
                && attempt.ending().outcome().equals(new Outcome.Stopped(StopReason.OUT_OF_TIME));
    }

    int attempts() {
        return attempt == null ? 0 : attempt.number();
    }

    /** The retry delay, which each agent waits out by its own clock. */
    long delay() {
        return attempt == null || attempt.ending() == null || retryState.notBefore() == 0
                ? 0
                : retryState.notBefore() - attempt.ending().at();
    }

    TaskRecord next(String agent, RetryState newStanding, @Nullable Attempt latest) {
        return new TaskRecord(step + 1, agent, newStanding, latest);
    }

    /** The same step, with what has since been learned of its attempt. */
    TaskRecord annotated(Attempt latest) {
        return new TaskRecord(step, author, retryState, latest);
    }

    TaskRecord ended(String agent, Ending ending, Retries retries) {
        RetryState after = retryState.after(ending, retries);
        if (after.state() == TaskState.LOST && after.mishaps() <= MOST_LOSSES) {
            after = after.in(TaskState.QUEUED);
        }
        return next(agent, after, attempt == null || attempt.ending() != null ? attempt : attempt.ended(ending));
    }

    String text() {
        Json json = new Json()
                .put("author", author)
                .put("state", state())
                .put("failures", retryState.failures())
                .put("mishaps", retryState.mishaps())
                .put("alone", retryState.alone())
                .put("not_before", retryState.notBefore());
        if (attempt != null) {
            json.put("id", attempt.id())
                    .put("number", attempt.number())
                    .put("started_at", attempt.startedAt())
                    .put("seat", AttemptJson.of(attempt.location()))
                    .put("ending", attempt.ending() == null ? null : AttemptJson.of(attempt.ending()));
        }
        return json + "\n";
    }

    static TaskRecord parse(int step, String text, TaskId task, IntFunction<String> logs) {
        Json json = Json.parse(text);
        RetryState retryState = new RetryState(
                json.choice("state", TaskState.class),
                json.integer("failures"),
                json.integer("mishaps"),
                json.flag("alone"),
                json.number("not_before"));
        Attempt attempt = json.has("id")
                ? new Attempt(
                        json.number("id"),
                        task,
                        json.integer("number"),
                        json.number("started_at"),
                        AttemptJson.location(json.object("seat")),
                        logs.apply(json.integer("number")),
                        null,
                        json.has("ending") ? AttemptJson.ending(json.object("ending")) : null)
                : null;
        boolean sound = retryState.state() != TaskState.HELD
                && retryState.failures() >= 0
                && retryState.mishaps() >= 0
                && (attempt == null || (attempt.number() > 0 && attempt.number() < Integer.MAX_VALUE));

        if (!sound) {
            throw new Json.MalformedException("a value is out of range");
        }
        return new TaskRecord(step, json.string("author"), retryState, attempt);
    }
}
