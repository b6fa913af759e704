package dev.stoker.pool.provider;

import dev.stoker.model.StorageException;
import dev.stoker.pool.Provider.Allocation;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;

/** What differs between Grid Engine, PBS and LSF. {@link BatchProvider} does the rest. */
interface BatchDialect {
    /** The state of a job that the batch system has failed to start, and will not try again. */
    String IN_ERROR = "in error";

    /**
     * The facts of a batch system.
     *
     * @param kind the word after {@code --pool}
     * @param programs those that its login nodes have: first the one that submits, then the one that deletes
     * @param reserved the options of the submit command that would break the pool
     * @param gpuExample the options that usually ask for one GPU
     * @param jobVariable holds the job's id inside it
     * @param ownVariables matches the variables that describe a job, which another job must not inherit
     */
    record Facts(
            String kind,
            String title,
            List<String> programs,
            Set<String> reserved,
            String gpuExample,
            String jobVariable,
            String ownVariables,
            SubmitErrors errors) {
        String submitProgram() {
            return programs.getFirst();
        }

        String deleteProgram() {
            return programs.get(1);
        }

        String flag() {
            return "--" + submitProgram();
        }
    }

    Facts facts();

    /** Variables for the batch system's commands. */
    default Map<String, String> settings() {
        return Map.of();
    }

    /** Names the cluster that the commands talk to. */
    String place(BatchOptions options, Map<String, String> environment);

    /** The GPUs that the options ask for on the allocation's first node, if they tell for sure. */
    OptionalInt gpus(BatchOptions options);

    /** The milliseconds that the options ask for. */
    OptionalLong timeLimit(BatchOptions options);

    /** The arguments of the submit command. */
    List<String> submission(BatchOptions options, String tag, String script);

    /** Throws a {@code UsageException} for wrong options, if the batch system can check them without making a job. */
    default void rehearse(BatchCommands commands, BatchOptions options) {}

    /**
     * The user's jobs that have not ended.
     *
     * @throws StorageException if they are unknown
     */
    List<Allocation> list(BatchCommands commands, BatchOptions options);

    /** Why a job is {@link #IN_ERROR}; empty if that is unknown. */
    default String error(BatchCommands commands, String job) {
        return "";
    }

    /**
     * The milliseconds that a running job may last in all, which its queue may have set.
     *
     * @throws StorageException if that is unknown
     */
    OptionalLong grantedTime(BatchCommands commands, String job);

    /** Bash that sets {@code stoker_granted} to the job's GPUs, where the site names them in a variable of its own. */
    default String findGpus() {
        return "";
    }

    /** Bash that has the job run again under the same name. {@code submit} is the command that submitted it. */
    String requeue(String submit);
}
