package dev.stoker.device;

import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.model.StokerException;
import dev.stoker.model.Units;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.Poll;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Reads the GPUs off the agent's loop. It touches no driver until someone asks for an inventory. */
public final class Sampler implements AutoCloseable {
    /** How long anyone waits for a fresh reading before going on without. */
    public static final long PATIENCE = 2 * Units.SECOND;

    private static final long USUAL_INTERVAL = Units.SECOND;
    private static final long EAGER_INTERVAL = 100;
    private static final long LONGEST_INTERVAL = 10 * Units.SECOND;

    private final ProbeClient probe = new ProbeClient();
    private volatile @Nullable Sample latest;
    private volatile @Nullable Thread thread;
    private volatile Runnable onSample = () -> {};
    private volatile boolean eager;
    private volatile boolean wanted;
    private volatile boolean closed;
    private volatile long askedAt;

    /**
     * @param startedAt by {@link System#nanoTime}
     * @param trouble why the readings are unknown, or null
     */
    public record Sample(
            Inventory inventory, long startedAt, @Nullable String trouble) {}

    /**
     * The latest inventory; the first call waits for it.
     *
     * @throws DriverException if a driver is installed and the first reading fails
     */
    public synchronized Inventory inventory() {
        Sample sample = latest;
        if (sample == null) {
            sample = first();
            latest = sample;
            if (sample.inventory.hasDriver()) {
                thread = Thread.ofPlatform().daemon().name("stoker-sampler").start(this::keepSampling);
            }
        }
        return sample.inventory;
    }

    /** Null until a driver has been read. While the driver keeps a reading waiting, all readings are unknown. */
    public @Nullable Sample latest() {
        Sample sample = latest;
        if (sample == null || !sample.inventory.hasDriver()) {
            return null;
        }
        long asked = askedAt;
        boolean overdue = asked != 0 && TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - asked) > PATIENCE;
        return overdue && sample.trouble == null
                ? withoutReadings(sample, System.nanoTime(), "it does not answer")
                : sample;
    }

    public void onSample(Runnable listener) {
        onSample = listener;
    }

    /** Samples several times a second while tasks are being measured or packed. */
    public void setEager(boolean value) {
        if (value && !eager) {
            refresh();
        }
        eager = value;
    }

    /** Asks for a reading that starts after now. */
    public void refresh() {
        wanted = true;
        LockSupport.unpark(thread);
    }

    @Override
    public void close() {
        closed = true;
        Thread sampling = thread;
        if (sampling != null) {
            probe.interrupt();
            LockSupport.unpark(sampling);
        } else {
            probe.close();
        }
    }

    private Sample first() {
        if (Probe.installedReader().isEmpty()) {
            return new Sample(Inventory.NO_DRIVER, System.nanoTime(), null);
        }
        try {
            return new Sample(probe.read(), System.nanoTime(), null);
        } catch (DriverException e) {
            throw new DriverException("the GPU driver is installed but fails: " + e.getMessage()
                    + "\nRepair it, or do without it by giving -g 0 or --ids.");
        }
    }

    private void keepSampling() {
        long cost = 0;
        int failures = 0;
        while (!closed) {
            // A slow reader, such as nvidia-smi, is asked less often.
            long interval = eager ? Math.max(EAGER_INTERVAL, 2 * cost) : Math.max(USUAL_INTERVAL, 50 * cost);
            long due = Machine.monotonicMillis()
                    + Math.min(LONGEST_INTERVAL, failures > 0 ? failures * USUAL_INTERVAL : interval);
            while (!closed && !(wanted && failures == 0) && Machine.monotonicMillis() < due) {
                Poll.pause(due - Machine.monotonicMillis());
            }
            if (!closed) {
                wanted = false;
                long start = Machine.monotonicMillis();
                failures = sample() ? 0 : failures + 1;
                cost = Machine.monotonicMillis() - start;
                onSample.run();
            }
        }
        probe.close();
    }

    private boolean sample() {
        long start = System.nanoTime();
        askedAt = start;
        try {
            latest = new Sample(probe.read(), start, null);
            return true;
        } catch (StokerException e) {
            latest = withoutReadings(Objects.requireNonNull(latest), start, String.valueOf(e.getMessage()));
            return false;
        } finally {
            askedAt = 0;
        }
    }

    /** Faults and outsiders are taken to last; everything else may have changed. */
    private static Sample withoutReadings(Sample last, long at, String trouble) {
        Map<String, Reading> kept = new HashMap<>();
        last.inventory
                .readings()
                .forEach((key, reading) -> kept.put(
                        key,
                        new Reading(
                                null,
                                null,
                                null,
                                null,
                                reading.processes().stream()
                                        .filter(process -> process.mark() == Marks.NONE && process.user() != null)
                                        .toList(),
                                reading.fault())));
        return new Sample(new Inventory(true, last.inventory.devices(), kept), at, trouble);
    }
}
