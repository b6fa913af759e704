package dev.stoker.service.pool;

import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Pool;
import dev.stoker.pool.Provider;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.service.site.PoolRequest;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Runs a {@link Pool} for a job in a shared directory or for a lab's queue. The agents go on without this process. */
final class PoolDriver {
    static final long TICK = 250;

    private static final long LOOK_INTERVAL = Units.SECOND;

    final PoolRequest request;
    final AllocationLog allocationLog;
    final Provider provider;
    final Pool pool;
    private final Consumer<String> notices;
    private final Map<Integer, Moment> silentSince = new HashMap<>();
    private int lead;
    private boolean tookOver;
    private volatile boolean interrupted;

    /** What differs between a directory and a queue. Any call may throw a StorageException, which is waited out. */
    interface Workload {
        /** Steps the pool with the work that there is now. */
        Progress look(Moment now);

        /** Asked before each look. */
        default boolean isFinished() {
            return false;
        }

        /** Whether {@link #isFinished} is cheap enough to ask between looks too. */
        default boolean isSmall() {
            return false;
        }

        /** What a later command takes over, for a message. */
        String subject();
    }

    /** The {@code line} is shown whenever the {@code state} has changed. */
    record Progress(String state, String line) {}

    PoolDriver(PoolRequest request, ProviderConfig.Context context, Launch launch, Pool.Settings settings) {
        this.request = request;
        allocationLog = context.allocationLog();
        notices = context.notices();
        provider = request.config().open(context, launch);
        pool = new Pool(provider, allocationLog, settings, notices);
    }

    /** Checks the provider. An earlier command goes on managing the allocations until {@link #takeOver}. */
    void check() {
        provider.check();
        lead = allocationLog.currentLead();
    }

    /** Call it once the provider has had its chance to refuse the options. It does nothing if a later command was faster. */
    void takeOver() {
        if (!tookOver && allocationLog.takeLeadFrom(lead)) {
            lead++;
            tookOver = true;
        }
    }

    /** For a command that ends the allocations, which no other may then replace. */
    void takeOverToStop() {
        if (!tookOver) {
            lead = allocationLog.takeLead();
            tookOver = true;
        }
    }

    /** For the background process of {@code submit}, which has already taken the lead and checked the options. */
    void inheritLead(int inherited) {
        lead = inherited;
        tookOver = true;
        pool.trustOptions();
    }

    int lead() {
        return lead;
    }

    /** Returns true when the work is finished or the driver is interrupted, and false when a later command has taken over. */
    boolean run(Workload work, Consumer<String> progress) {
        String shown = "";
        boolean inOutage = false;
        for (Moment lookAt = Moment.LONG_AGO; !interrupted; Poll.pause(TICK)) {
            boolean due = lookAt.hasCome();
            lookAt = due ? Moment.in(LOOK_INTERVAL) : lookAt;
            try {
                if ((due || (work.isSmall() && !inOutage)) && work.isFinished()) {
                    break;
                }
                if (!due) {
                    continue;
                }
                if (!allocationLog.leads(lead)) {
                    notices.accept("a later command has taken over " + work.subject());
                    return false;
                }
                // If an earlier command is at work, no allocation may be due that would show a wrong option.
                if (lead > 0 && !tookOver) {
                    pool.tryOptions();
                }
                Progress latest = work.look(Moment.now());
                takeOver();
                if (!latest.state.equals(shown)) {
                    shown = latest.state;
                    progress.accept(latest.line);
                }
                inOutage = false;
            } catch (StorageException e) {
                // Agents cannot report during an outage, so their silence does not count.
                silentSince.clear();
                if (!inOutage) {
                    notices.accept("waiting: " + e.getMessage());
                }
                inOutage = true;
            }
        }
        if (interrupted) {
            takeOverToStop();
        }
        return true;
    }

    /**
     * Takes the allocations that have an agent that no longer reports. A machine that hangs cannot end itself and may cost
     * money, so after the cut-off time it is marked as failed, which makes the pool stop it.
     */
    void observeSilent(Set<Integer> silent, Moment now) {
        silentSince.keySet().retainAll(silent);
        silent.forEach(number -> silentSince.putIfAbsent(number, now));
        long cutOff = request.lifetime().cutOff();
        if (provider.outlivesAgent()) {
            silentFor(cutOff, now)
                    .forEach(number -> allocationLog.note(
                            number, AllocationLog.Event.FAILED, "was silent for " + Units.duration(cutOff)));
        }
    }

    /** The allocations whose agent has not reported for longer than this. */
    Stream<Integer> silentFor(long millis, Moment now) {
        return silentSince.entrySet().stream()
                .filter(since -> now.since(since.getValue()) > millis)
                .map(Map.Entry::getKey);
    }

    /** Any thread may call this. */
    void interrupt() {
        interrupted = true;
    }

    boolean isInterrupted() {
        return interrupted;
    }
}
