package dev.stoker.service.daemon;

import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.Units;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.Source;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** What the verbs do differently on the embedded queue and on a lab's, whose agents are on many machines. */
public sealed interface QueueOperations permits EmbeddedOperations, LabOperations {
    /** The milliseconds between two calls of {@link #revive} by someone who waits. */
    long REVIVAL_INTERVAL = 2 * Units.SECOND;

    static QueueOperations of(Workspace workspace) {
        return workspace.isLab() ? new LabOperations(workspace) : new EmbeddedOperations(workspace);
    }

    /** Stores the results of tasks that ended here while they had no agent. */
    void settle();

    /** The queue as the background agent sees it, until {@link Workspace#dismiss}. */
    Source backgroundSource(Supplier<AgentSettings> settings);

    /** How many tasks the background agent runs, or would adopt. */
    int backgroundTasks();

    /** Whether some agent serves this submitted job. */
    boolean hasAgent(Job job);

    /** Starts an agent for a stored job, or warns that it has none. It never throws, since the job is stored. */
    void ensureAgent(Job job);

    /** For submitted jobs without an agent: starts one, or says why their tasks go on waiting. */
    Optional<String> revive();

    /** Why a job that has no agent waits. */
    String whyUnattended(Job job);

    /** What keeps the job's agent from starting anything at all. */
    default Optional<String> standstill(Job job) {
        return Optional.empty();
    }

    /** What agents last said of the job's next task, or empty. */
    String reason(Job job);

    /** Sends the signals for a job's attempts that must stop and have no agent. False if their ends cannot be stored. */
    boolean endUnattended(Job job);

    /** The running attempts whose agents have not been heard from. */
    default List<Attempt> silent() {
        return List.of();
    }

    default Set<Long> silentIds() {
        return silent().stream().map(Attempt::id).collect(Collectors.toSet());
    }

    /** The ids of the devices, and in a lab the machine too. */
    default String devices(Attempt.Location location) {
        return location.gpuList();
    }

    /** Ends the chosen {@link #silent} attempts in the queue, except those that run on this machine. Call it in a request. */
    default void abandonSilent(Predicate<Attempt> chosen) {}

    /** Whether a {@code run} that is not the job's own agent follows it, and may add to its stream. */
    default boolean isFollowed(Job job) {
        return false;
    }

    /** The path of a file on this machine that holds the attempt's output so far. */
    default String log(Attempt attempt) {
        return attempt.log();
    }

    /** Repeats a read until the lab's database can be reached. It is for commands that follow a job. */
    default <T> T retrying(Supplier<T> read) {
        return read.get();
    }

    /** The milliseconds between two looks of someone who waits. */
    long pace();
}
