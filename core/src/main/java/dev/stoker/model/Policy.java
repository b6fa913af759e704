package dev.stoker.model;

import java.util.EnumSet;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;

/**
 * How a job's tasks are run.
 *
 * @param parallel the most tasks at once, or 0 for as many as fit
 * @param notifyCommand a bash line to run when the job ends, or empty
 * @param host the one machine that may run them, or empty
 */
public record Policy(
        int parallel, Retries retries, TimeLimits limits, Set<Trait> traits, String notifyCommand, String host) {
    public static final Policy DEFAULT = new Policy(0, Retries.NONE, TimeLimits.NONE, Set.of(), "", "");

    /** The yes-or-no parts of a policy. The names are stored. */
    public enum Trait {
        FAIL_FAST,
        URGENT,
        PREEMPTIBLE,
        REPEATABLE,
        /** Python tasks are forked from an interpreter that has made their imports. */
        WARM,
        /** Tasks that share a GPU do so under NVIDIA's Multi-Process Service. */
        MPS,
        /** A drop-in's job: it posts its holds and waits for nobody's, and no GPU is set aside for it. */
        TAKES_DEVICES,
        /** No visibility variable is set. */
        SEES_ALL_GPUS,
        /** Tasks write to the agent's own stdout and stderr, and their logs stay empty. */
        SHARES_OUTPUT,
        /** Slurm sends TERM to every process of an allocation that it ends, the keepers included. */
        IN_ALLOCATION,
        /** The job wanted a GPU on a machine that has none, so the CPU stands in, for one task at a time. */
        CPU_STANDS_IN
    }

    public Policy on(String machine) {
        return new Policy(parallel, retries, limits, traits, notifyCommand, machine);
    }

    /** A name without a domain stands for that name in any. */
    public boolean allows(String machine) {
        String wanted = host.toLowerCase(Locale.ROOT) + ".";
        String actual = machine.toLowerCase(Locale.ROOT) + ".";
        return host.isEmpty() || actual.startsWith(wanted) || wanted.startsWith(actual);
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    public Policy without(Trait trait) {
        Set<Trait> fewer = new HashSet<>(traits);
        fewer.remove(trait);
        return new Policy(parallel, retries, limits, fewer, notifyCommand, host);
    }

    public Policy with(Trait trait) {
        Set<Trait> more = EnumSet.of(trait);
        more.addAll(traits);
        return new Policy(parallel, retries, limits, more, notifyCommand, host);
    }
}
