package dev.stoker.source;

import dev.stoker.model.Attempt;
import dev.stoker.model.Curve;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.Outcome;
import dev.stoker.model.PauseRequests;
import dev.stoker.model.RetryState;
import dev.stoker.model.Score;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskId;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.Work;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where an agent's tasks wait. Every write is conditional, so the agent may act on what it read a while ago. */
public interface Source {
    /** With fewer free bytes than this, nothing is started. */
    long LEAST_SPACE = 256 * 1024;

    /** A task that may start, and the number that its next attempt gets. */
    record Candidate(int index, int number, boolean alone) {}

    /**
     * The first tasks of a job that may start.
     *
     * @param nextAt when a retry delay ends, or 0
     * @param expectsMore whether more tasks may become ready without a request from the user
     */
    record Backlog(List<Candidate> ready, long nextAt, boolean expectsMore) {}

    /** Runs the steps so that all of their writes count or none. */
    <T> T atomically(Supplier<T> steps);

    /** From now on, a write that would have to wait long for a lock throws {@code LockedException} instead. */
    default void beImpatient() {}

    /**
     * Makes the stored retry delays go by the clock according to which this machine started at {@code bootedAt}. Call it
     * first in {@link #atomically}.
     */
    default void followClock(long bootedAt) {}

    /** Whether something was asked for or submitted since {@link #jobs} was last called. */
    boolean hasChanged();

    /** The unfinished jobs that this agent serves, oldest first. No other agent serves them. */
    List<Job> jobs();

    /** The running attempts of those jobs, with any stored request to stop. Call it right after {@link #jobs}. */
    List<Attempt> running();

    /** What users have paused. Call it right after {@link #jobs}. */
    PauseRequests pauses();

    Backlog backlog(Job job, int most, long now);

    Work.Point point(Job job, int index);

    Map<String, String> environment(Job job);

    /** Where an attempt's output goes. The directory exists on return. */
    String log(TaskId task, int number);

    /** Whether there is space for logs and results. */
    boolean hasSpace();

    /** The task to claim in place of one in hand, which other agents may have taken; null if there is none. */
    default @Nullable Candidate choose(Job job, Candidate inHand, long now) {
        return inHand;
    }

    /** Makes the attempt the task's owner, unless the task may no longer start. */
    boolean claim(Attempt attempt);

    /** Whether the attempt should give way now. Another agent may have made room already. */
    default boolean mayPreempt(Attempt attempt, long now) {
        return true;
    }

    void noteStop(Attempt attempt, StopReason reason);

    /** Stores the code, the incidents and the pause of a running attempt, if it still owns its task. */
    void annotate(Attempt attempt);

    /** Stores an ending, with the attempt's code and incidents. Null if the attempt no longer owns its task. */
    @Nullable
    RetryState finish(Job job, Attempt attempt, Ending ending);

    /** Stores what an attempt has reported, if it still owns its task. The last call has its ending, and precedes {@link #finish}. */
    void saveMetrics(Attempt attempt, TaskMetrics metrics, Map<String, Curve> curves);

    /** What the job's tasks have reported, under any agent. */
    List<Score> scores(Job job);

    /** Why the source itself has had the attempt killed, if it has. */
    default Optional<Outcome.Lost> revocation(Attempt attempt) {
        return Optional.empty();
    }

    /** What becomes of running tasks while the source cannot be written, as the start of a sentence. */
    default String outlookInTrouble() {
        return "Running tasks go on";
    }

    /** Takes back a task's last failure, which turned out to be its device's. */
    void excuse(Job job, int index);

    void learnVram(Job job, long bytes);

    /** Stores why the job's next task waits; empty if none does. */
    void explain(Job job, String reason);

    /** Ends the job if all its tasks are settled, and says whether it is over. */
    boolean conclude(Job job, long now);

    /** Makes the latest writes survive a power cut. */
    void flush();
}
