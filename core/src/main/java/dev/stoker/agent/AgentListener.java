package dev.stoker.agent;

import dev.stoker.model.Job;
import dev.stoker.model.Task;
import dev.stoker.plan.WaitReason;
import org.jspecify.annotations.Nullable;

/** Hears what an agent does. It is called on the agent's loop, so it must not block. */
public interface AgentListener {
    /** A task is about to start. */
    default void starting(Task task) {}

    /** An attempt has started, or has been adopted. */
    default void started(Job job, Task task) {}

    /** An attempt has ended and its result is stored. */
    default void ended(Job job, Task task) {}

    /** Why a job's next task waits has changed; null if it no longer does. */
    default void waiting(Job job, @Nullable WaitReason reason) {}

    default void concluded(Job job) {}

    /** A job asks for MPS, which this machine cannot give it. Called once for the job. */
    default void withoutMps(Job job, String reason) {
        notice("job " + job.reference() + " runs without MPS, because " + reason);
    }

    /** Something that the user should know. */
    void notice(String message);
}
