package dev.stoker.pool;

import java.util.List;

/**
 * Starts, lists and stops the allocations in which agents run. Each is known by a tag that the pool has chosen. The
 * methods with a default tell the pool where a provider differs from a batch system.
 */
public interface Provider {
    /** The result of asking for an allocation. */
    sealed interface Start {
        record Accepted() implements Start {}

        /** Nothing was made, and it is worth trying later. */
        record Later(String why) implements Start {}

        /** It may or may not exist. */
        record Unknown(String why) implements Start {}

        /** Nothing was made, and nothing will be. */
        record Refused(String why) implements Start {}
    }

    /** One of the user's allocations that has not ended, with the provider's words for its state. */
    record Allocation(String tag, String id, boolean pending, String state, String reason) {
        /** The state of one that may exist, but cannot be counted on to work. */
        public static final String UNREACHABLE = "unreachable";
    }

    /** {@code number} counts the pool's allocations from 0. */
    Start start(String tag, int number);

    /**
     * The pool's allocations, oldest first, and perhaps the user's others.
     *
     * @throws StorageException if that is unknown for now
     */
    List<Allocation> list();

    /** Says whether the request got through. */
    boolean stop(String tag, boolean onlyIfPending);

    /** Throws a UsageException if it could start nothing at all. */
    default void check() {}

    /** Throws a {@code UsageException} for options that a start would refuse, if that can be told without one. */
    default void rehearse() {}

    /** Ends the machines that the last list showed to be unusable. It is apart from {@link #list}, which status calls too. */
    default void tidy() {}

    /** Removes what it has kept for an allocation that has ended. */
    default void cleanUp(String tag) {}

    /** Whether a start could succeed now. */
    default boolean hasRoom() {
        return true;
    }

    /** Whether an allocation is a machine that keeps running, and costing money, after its agent has exited. */
    default boolean outlivesAgent() {
        return false;
    }

    /** Whether one allocation may have several agents, so that the exit of one says nothing of the others. */
    default boolean mayRunSeveralAgents() {
        return false;
    }

    /** Whether its machines differ, so that one may take work that another leaves waiting. */
    default boolean hasMixedMachines() {
        return false;
    }

    /** For how many milliseconds listings may omit this allocation although it lives. */
    default long lag(String tag) {
        return 0;
    }

    /** Whether an allocation that has ended was taken away through no fault of its agent, as a spot instance is. */
    default boolean wasTakenAway(String tag) {
        return false;
    }

    /** Whether the tasks of an allocation that has ended are surely dead, given whether its agent has fallen silent. */
    default boolean provesDeath(String tag, boolean silent) {
        return false;
    }

    /** Avoids this allocation's machine for a while, as it could not run the work. Says whether there are others to try. */
    default boolean tryElsewhere(String tag) {
        return false;
    }

    /** The end of what an allocation has printed; empty if that cannot be had. */
    default String log(String tag) {
        return "";
    }
}
