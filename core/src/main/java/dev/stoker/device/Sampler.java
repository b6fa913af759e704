package dev.stoker.device;

import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.model.Units;
import dev.stoker.os.Handover;
import dev.stoker.os.Marks;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.os.Self;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Reads the GPUs off the agent's loop. It touches no driver until someone asks for an inventory. */
public final class Sampler implements AutoCloseable {
    private static final long LEAST_PATIENCE = 2 * Units.SECOND;
    private static final long USUAL_INTERVAL = Units.SECOND;
    private static final long EAGER_INTERVAL = 100;
    private static final long LONGEST_INTERVAL = 10 * Units.SECOND;

    private final ProbeClient probe = new ProbeClient();
    private final CompletableFuture<Void> firstTry = new CompletableFuture<>();
    private volatile @Nullable Sample latest;
    private volatile @Nullable Thread thread;
    private final Set<Subscription> subscriptions = ConcurrentHashMap.newKeySet();
    private volatile boolean mayStall = true;

    private volatile boolean wanted;
    private volatile boolean closed;
    private volatile Moment askedAt = Moment.LONG_AGO;
    private volatile long patience = LEAST_PATIENCE;
    private volatile String firstTrouble = "it does not answer";

    /**
     * One reading of all devices.
     *
     * @param trouble why the readings are unknown, or null
     */
    public record Sample(
            Inventory inventory, Moment startedAt, @Nullable String trouble) {}

    /** One agent's interest in the readings. */
    public final class Subscription implements AutoCloseable {
        private final Runnable listener;
        private volatile boolean eager;

        private Subscription(Runnable listener) {
            this.listener = listener;
        }

        /** Samples several times a second while tasks are being measured or packed. */
        public void setEager(boolean value) {
            boolean began = value && !eager;
            eager = value;
            if (began) {
                refresh();
            }
        }

        @Override
        public void close() {
            subscriptions.remove(this);
        }
    }

    /**
     * The latest inventory; the first call waits for it.
     *
     * @throws DriverException if a driver is installed and has never been read
     */
    public Inventory inventory() {
        if (Handover.isActive()) {
            return inventoryForHandover();
        }
        boolean first = start();
        if (mayStall) {
            firstTry.join();
        } else if (first) {
            firstTry.copy()
                    .completeOnTimeout(null, LEAST_PATIENCE, TimeUnit.MILLISECONDS)
                    .join();
        }
        Sample sample = latest;
        if (sample == null) {
            throw new DriverException("the GPU driver is installed but fails: " + firstTrouble
                    + "\nRepair it, or do without it by giving -g 0 or --ids.");
        }
        return sample.inventory;
    }

    /** For an agent's loop: from now on, a driver that is slow to start counts as failing until it has answered. */
    public void neverStall() {
        mayStall = false;
    }

    /** How long anyone waits for a fresh reading before going on without. A driver that is always slow gets longer. */
    public long patience() {
        return patience;
    }

    /** Null until a driver has been read. While the driver keeps a reading waiting, all readings are unknown. */
    public @Nullable Sample latest() {
        Sample sample = latest;
        if (sample == null || !sample.inventory.hasDriver()) {
            return null;
        }
        Moment asked = askedAt;
        boolean overdue = asked.isAfter(sample.startedAt) && asked.age() > patience;
        return overdue && sample.trouble == null ? withoutReadings(sample, Moment.now(), "it does not answer") : sample;
    }

    /** The listener is called after each reading, on the sampler's thread. */
    public Subscription subscribe(Runnable listener) {
        Subscription subscription = new Subscription(listener);
        subscriptions.add(subscription);
        return subscription;
    }

    /** Asks for a reading that starts after now. */
    public void refresh() {
        wanted = true;
        LockSupport.unpark(thread);
    }

    /** Like {@link #latest}, but begun at or after {@code since}, unless the driver fails or is too slow. */
    public @Nullable Sample freshSince(Moment since) {
        Moment deadline = Moment.in(patience);
        Sample sample = latest();
        if (sample != null && since.isAfter(sample.startedAt)) {
            refresh();
        }
        while (sample != null
                && since.isAfter(sample.startedAt)
                && sample.trouble == null
                && !deadline.hasCome()
                && !Thread.currentThread().isInterrupted()) {
            Poll.pause(1);
            sample = latest();
        }
        return sample;
    }

    @Override
    public void close() {
        closed = true;
        probe.interrupt();
        LockSupport.unpark(thread);
    }

    /** What the command's own probe would find now. */
    private Inventory inventoryForHandover() {
        Handover.declineIf(() -> !DriverView.of(Handover.commandPid()).equals(DriverView.of(Self.pid())));
        if (thread == null) {
            Handover.declineIf(() -> Probe.installedReader().isPresent());
            return Inventory.NO_DRIVER;
        }
        Moment asked = Moment.now();
        Sample sample = freshSince(asked);
        if (sample == null || sample.trouble != null || asked.isAfter(sample.startedAt)) {
            throw new Handover.Declined();
        }
        return sample.inventory;
    }

    /** Says whether this was the first call. */
    private synchronized boolean start() {
        if (thread != null || latest != null) {
            return false;
        }
        if (Probe.installedReader().isEmpty()) {
            latest = new Sample(Inventory.NO_DRIVER, Moment.now(), null);
            firstTry.complete(null);
        } else {
            thread = Thread.ofPlatform().daemon().name("stoker-sampler").start(this::keepSampling);
        }
        return true;
    }

    private void keepSampling() {
        long cost = 0;
        int failures = sample() ? 0 : 1;
        firstTry.complete(null);
        while (!closed) {
            // A slow reader, such as nvidia-smi, is asked less often.
            boolean eager = subscriptions.stream().anyMatch(subscription -> subscription.eager);
            long interval = eager ? Math.max(EAGER_INTERVAL, 2 * cost) : Math.max(USUAL_INTERVAL, 50 * cost);
            Moment due = Moment.in(Math.min(LONGEST_INTERVAL, failures > 0 ? failures * USUAL_INTERVAL : interval));
            while (!closed && !(wanted && failures == 0) && !due.hasCome()) {
                Poll.pause(due.remaining());
            }
            if (!closed) {
                wanted = false;
                Moment start = Moment.now();
                failures = sample() ? 0 : failures + 1;
                cost = start.age();
                patience = failures > 0 ? patience : Math.clamp(3 * cost, LEAST_PATIENCE, LONGEST_INTERVAL);
                subscriptions.forEach(subscription -> subscription.listener.run());
            }
        }
        probe.close();
    }

    private boolean sample() {
        Moment start = Moment.now();
        Sample last = latest;
        askedAt = start;
        try {
            Inventory found = probe.read();
            // The first reading begins only when the probe has started up.
            latest = last == null
                    ? new Sample(found, Moment.now(), null)
                    : new Sample(found.recalling(last.inventory), start, null);
            return true;
        } catch (RuntimeException e) {
            if (last == null) {
                firstTrouble = String.valueOf(e.getMessage());
            } else {
                latest = withoutReadings(last, start, String.valueOf(e.getMessage()));
            }
            return false;
        } finally {
            askedAt = Moment.LONG_AGO;
        }
    }

    /** Faults and outsiders are taken to last; everything else may have changed. */
    private static Sample withoutReadings(Sample last, Moment at, String trouble) {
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
                                null,
                                reading.processes().stream()
                                        .filter(process -> process.mark() == Marks.NONE && process.user() != null)
                                        .filter(process -> process.memory() == null || process.isLarge())
                                        .toList(),
                                reading.fault(),
                                reading.exclusive())));
        return new Sample(new Inventory(true, last.inventory.devices(), kept), at, trouble);
    }
}
