package dev.stoker.service.run;

import dev.stoker.agent.AgentListener;
import dev.stoker.model.Counts;
import dev.stoker.model.Job;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.home.Workspace;

/** A job that this process's agent runs while the user watches. */
public interface Foreground extends AutoCloseable {
    Job job();

    Admission admission();

    /** A few words on where the tasks run. */
    default String place() {
        return admission().describe();
    }

    /** Returns when there is nothing more for this process to do. */
    void execute(AgentListener listener);

    /** The first call ends the tasks with the grace time; a second kills them at once. Any thread may call this. */
    void interrupt();

    /** How the job stands. One other thread may ask, with a workspace of its own. */
    Counts counts(Workspace reader);

    /** Whether bad input cut a stream short. */
    default boolean isIncomplete() {
        return false;
    }

    @Override
    void close();
}
