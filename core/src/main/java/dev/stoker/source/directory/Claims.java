package dev.stoker.source.directory;

import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Curve;
import dev.stoker.model.Ending;
import dev.stoker.model.PauseRequests;
import dev.stoker.model.Retries;
import dev.stoker.model.RetryState;
import dev.stoker.model.Score;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskMetrics;
import dev.stoker.source.Source;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One way of laying out claims and results in a directory, as one agent sees it. */
public interface Claims {
    /** Milliseconds after which a claim that has not been renewed may be taken over. */
    long lease();

    /** Shows others that this agent is alive. It is called on another thread than the rest. */
    void renew();

    /** Looks for requests and stale claims, and says whether there were any. {@code own} are this agent's attempts. */
    boolean poll(Set<Long> own);

    /** The first tasks that seem free. With fewer than {@code most}, it has looked at every unsettled task. */
    List<Source.Candidate> free(int most);

    boolean claim(Attempt attempt);

    /** Stores the code and the incidents of an attempt that runs here, if the layout has a place for them. */
    default void annotate(Attempt attempt) {}

    /** Stores what an attempt that runs here has reported, if the layout has a place for that. */
    default void saveMetrics(Attempt attempt, TaskMetrics metrics, Map<String, Curve> curves) {}

    default List<Score> scores() {
        return List.of();
    }

    /** Null if another agent has taken the task over. Repeating the call changes nothing. */
    @Nullable
    RetryState finish(Attempt attempt, Ending ending, Retries retries);

    /** Takes back a failure that was the device's. */
    void excuse(int index);

    /** Why an attempt of this agent's should end, if it should. */
    @Nullable
    StopReason stopRequest(Attempt attempt);

    /** What users have paused, if the layout has a place for that. */
    default PauseRequests pauses() {
        return PauseRequests.NONE;
    }

    String log(int index, int number);

    /** As far as this agent has seen. */
    Counts counts();

    /** Whether nothing is left for any agent to do, going by the last look. */
    boolean isSettled();

    /** Tells others that this agent has gone. */
    void leave();
}
