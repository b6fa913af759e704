package dev.stoker.service.embed;

import dev.stoker.device.DriverException;
import dev.stoker.device.Sampler;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.os.Self;
import dev.stoker.service.home.Home;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.postgres.Address;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * The engine inside a user's program. It installs no signal handler, adopts no orphans and keeps no JVM alive, and
 * each part starts when it is first needed. Any thread may call this.
 */
public final class Embedding implements AutoCloseable {

    private final Map<String, String> environment = new LinkedHashMap<>(Self.environment());
    private final EmbeddedLog log;
    private final Backoff backoff;
    private final Sampler sampler = new Sampler();
    private final LocalGpus gpus;
    private final PinnedCalls pinned = new PinnedCalls();
    private final CallFolders callFolders = new CallFolders();
    private final Calls calls = new Calls(this);
    private final Thread onExit = new Thread(calls::cancelAwaited, "stoker-exit");
    private final Map<Object, Runnable> closers = new ConcurrentHashMap<>();
    private final Map<Boolean, JobTracker> desks = new HashMap<>();

    private volatile boolean closed;

    /** {@code overrides} take the place of this process's variables. */
    public Embedding(Map<String, String> overrides) {
        overrides.forEach((name, value) -> {
            if (!name.matches("[^=\\x00]+") || value.indexOf('\0') >= 0) {
                throw new UsageException(
                        "'" + Text.printable(name) + "' and its value cannot be put in an environment");
            }
        });
        Self.embed();
        environment.putAll(overrides);
        log = new EmbeddedLog(environment);
        backoff = Backoff.of(environment, log);
        gpus = new LocalGpus(sampler, environment, log);
    }

    /** Returns this, unless it is closed. */
    public Embedding open() {
        if (closed) {
            throw new IllegalStateException("this Stoker is closed");
        }
        return this;
    }

    public LocalGpus gpus() {
        return gpus;
    }

    public PinnedCalls pinned() {
        return pinned;
    }

    public Calls calls() {
        return calls;
    }

    public Backoff backoff() {
        return backoff;
    }

    public OwnHold hold(Needs needs, List<Integer> among) {
        RunSettings terms = new RunSettings(gpus.check(among), needs, Policy.DEFAULT);
        // A hold opens no queue, so its workspace has nothing to close.
        OwnHold hold = OwnHold.acquire(workspace(false), terms, () -> closed, closers::remove);
        closers.put(hold, hold::close);
        if (closed) {
            hold.close();
        }
        open();
        return hold;
    }

    /** Returns what ends it. */
    public Runnable monitor(long intervalMillis, Consumer<HostMeter.Sample> listener) {
        // This throws to the caller if the driver fails.
        sampler.inventory();
        HostMeter meter = new HostMeter();
        Ticker ticker = new Ticker("stoker-monitor", intervalMillis, () -> {
            try {
                listener.accept(meter.read(gpus.read()));
            } catch (RuntimeException e) {
                log.warn("a monitor's listener failed", e);
            }
        });
        Runnable end = () -> {
            closers.remove(ticker);
            ticker.close();
        };
        closers.put(ticker, end);
        return end;
    }

    @Override
    public void close() {
        closed = true;
        // A function may be waiting for a GPU that this program holds.
        closers.forEach((owner, end) -> {
            if (owner instanceof OwnHold) {
                end.run();
            }
        });
        calls.drain();
        closers.values().forEach(Runnable::run);
        List<JobTracker> open;
        synchronized (this) {
            open = List.copyOf(desks.values());
        }
        open.forEach(JobTracker::close);
        callFolders.close();
        sampler.close();
        changeHooks(runtime -> runtime.removeShutdownHook(onExit));
    }

    boolean hasLabQueue() {
        return !environment.getOrDefault(Address.VARIABLE, "").isBlank();
    }

    CallFolders callFolders() {
        return callFolders;
    }

    Path callDirectory() {
        return CallFolders.parentIn(Home.of(environment).prepare());
    }

    /** A desk that has failed, as on a damaged queue, is replaced. */
    synchronized JobTracker desk(boolean queued) {
        open();
        if (desks.isEmpty()) {
            changeHooks(runtime -> runtime.addShutdownHook(onExit));
        }
        JobTracker desk = desks.get(queued);
        if (desk == null || !desk.isOpen()) {
            if (!queued) {
                awaitDriver();
            }
            desk = queued ? new QueuedTracker(workspace(true), log) : new InProcessTracker(workspace(false), log);
            desks.put(queued, desk);
            desk.start();
        }
        return desk;
    }

    /** Waits for the first reading here, because an agent would treat a slow start of the driver as a failure. */
    private void awaitDriver() {
        try {
            sampler.inventory();
        } catch (DriverException e) {
            // Work that needs a GPU gets this error later.
        }
    }

    private Workspace workspace(boolean queued) {
        Workspace named = new Workspace(Home.of(environment), environment, log::info, sampler);
        if (queued || !named.isLab()) {
            return named;
        }
        Map<String, String> local = new LinkedHashMap<>(named.environment());
        local.remove(Address.VARIABLE);
        return new Workspace(Home.of(local), local, log::info, sampler);
    }

    private static void changeHooks(Consumer<Runtime> change) {
        try {
            change.accept(Runtime.getRuntime());
        } catch (IllegalStateException e) {
            // The JVM is on its way out.
        }
    }
}
