package dev.stoker.pool;

import dev.stoker.json.Json;
import dev.stoker.model.Units;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Where a pool gets its machines. It is stored with each allocation, so it holds nothing secret. */
public interface ProviderConfig {
    /** The default of {@code --cut-off} where nothing else would end a machine that costs money. */
    long PAID_CUT_OFF = 30 * Units.MINUTE;

    /** What a provider gets from its pool. {@code folder} is for scripts and logs, if the machines share its file system. */
    record Context(
            Map<String, String> environment,
            AllocationLog allocationLog,
            Supplier<Path> folder,
            Consumer<String> notices) {}

    ProviderKind kind();

    /** What {@link ProviderKind#fromJson} reads. */
    Json json();

    Provider open(Context context, Launch launch);

    /** Names the cluster or account, so that two pools can tell whether they list the same allocations. */
    String place(Map<String, String> environment);

    /** The same for the pool of a job in a shared directory. */
    default String placeOfJob(Map<String, String> environment) {
        return place(environment);
    }

    /** The default of {@code --max-agents}. */
    default int usualAgents() {
        return 4;
    }

    /** The default of {@code --cut-off} in milliseconds, or 0 for no limit. */
    default long usualCutOff() {
        return 0;
    }

    /** Sets who runs the agents, if the provider can choose and the user has not. */
    default ProviderConfig runningAs(String user) {
        return this;
    }

    /** For agents that ask for no GPU: reserves so many CPUs for each, if the provider can and the user has not. */
    default ProviderConfig reservingCpus(int cpus) {
        return this;
    }

    /** The CPUs that are reserved for each agent, where nothing confines the agent to them. */
    default OptionalInt cpus() {
        return OptionalInt.empty();
    }

    /** How many nodes with {@link #gpus} each allocation is expected to have. */
    default int nodes() {
        return 1;
    }

    /** The GPUs of each allocation, if the configuration states them. */
    default OptionalInt gpus() {
        return OptionalInt.empty();
    }

    /** The milliseconds that each allocation lasts, if the configuration states them. */
    default OptionalLong timeLimit() {
        return OptionalLong.empty();
    }

    /** For messages: the flag that asks for more GPUs. */
    default String gpuFlag() {
        return ProviderOption.GPUS_PER_AGENT.name();
    }

    /** For messages: what to do about an allocation that has no GPU. */
    default String adviceWithoutGpu() {
        return "use machines that have one";
    }

    /** Whether agents find the same programs as the submitter does, unless {@code --setup} changes that. */
    default boolean sharesSoftware() {
        return false;
    }

    /** Whether listing and stopping use stored commands or addresses. If so, the job's directory must be the user's own. */
    default boolean needsTrust() {
        return true;
    }

    /** For an agent: the batch system that runs its allocation, if there is one. */
    default Optional<BatchSystem> batchSystem(Map<String, String> environment) {
        return Optional.empty();
    }
}
