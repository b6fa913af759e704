package dev.stoker.model;

import java.util.EnumSet;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;

/** How a job's tasks are run: what the user has set, and the traits that Stoker has given the job. */
public record Policy(SettingValues settings, Set<Trait> traits) {
    public static final Policy DEFAULT = new Policy(SettingValues.NONE, Set.of());

    /** The names are stored. */
    public enum Trait {
        /** A drop-in's job: it posts its holds and waits for nobody's, and no GPU is set aside for it. */
        TAKES_DEVICES,
        /** No visibility variable is set. */
        SEES_ALL_GPUS,
        /** Tasks write to the agent's own stdout and stderr, and their logs stay empty. */
        SHARES_OUTPUT,
        /** Slurm and LSF signal every process of an allocation that they end, the keepers included. */
        IN_ALLOCATION,
        /** The job wanted a GPU on a machine that has none, so the CPU stands in, for one task at a time. */
        CPU_STANDS_IN
    }

    public Policy {
        settings = settings.unusual(JobSettings.policy());
    }

    public <T> T get(Setting<T> setting) {
        return settings.get(setting);
    }

    public boolean has(Setting<Boolean> toggle) {
        return get(toggle);
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    /** The most tasks at once, or 0 for as many as fit. */
    public int parallel() {
        return get(JobSettings.JOBS);
    }

    public Retries retries() {
        return new Retries(get(JobSettings.RETRIES), get(JobSettings.RETRY_DELAY), get(JobSettings.SUCCESS_CODES));
    }

    public TimeLimits limits() {
        return new TimeLimits(get(JobSettings.TIMEOUT), get(JobSettings.STALL), get(JobSettings.GRACE));
    }

    /** A bash line to run when the job ends, or empty. */
    public String notifyCommand() {
        return get(JobSettings.NOTIFY);
    }

    /** The one machine that may run the tasks, or empty. */
    public String host() {
        return get(JobSettings.ON);
    }

    /** A name without a domain stands for that name in any. */
    public boolean allows(String machine) {
        String wanted = host().toLowerCase(Locale.ROOT) + ".";
        String actual = machine.toLowerCase(Locale.ROOT) + ".";
        return host().isEmpty() || actual.startsWith(wanted) || wanted.startsWith(actual);
    }

    public <T> Policy with(Setting<T> setting, T value) {
        return new Policy(settings.with(setting, value), traits);
    }

    public Policy with(Setting<Boolean> toggle) {
        return with(toggle, true);
    }

    public Policy with(Retries retries) {
        return with(JobSettings.RETRIES, retries.count())
                .with(JobSettings.RETRY_DELAY, retries.delay())
                .with(JobSettings.SUCCESS_CODES, retries.successCodes());
    }

    public Policy with(Trait trait) {
        Set<Trait> more = EnumSet.of(trait);
        more.addAll(traits);
        return new Policy(settings, more);
    }

    public Policy without(Trait trait) {
        Set<Trait> fewer = new HashSet<>(traits);
        fewer.remove(trait);
        return new Policy(settings, fewer);
    }

    public Policy on(String machine) {
        return with(JobSettings.ON, machine);
    }
}
