package dev.stoker.service.embed;

import dev.stoker.agent.Allocator;
import dev.stoker.board.Post;
import dev.stoker.device.Visibility;
import dev.stoker.model.Booking;
import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.Party;
import dev.stoker.model.Policy;
import dev.stoker.model.RunSettings;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Marks;
import dev.stoker.os.Self;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.hold.DeviceWaiter;
import dev.stoker.service.hold.Grant;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Workspace;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Devices that this process holds for its own code. The hold ends with the process at the latest. */
public final class OwnHold implements AutoCloseable {
    private final Post post;
    private final Booking booking;
    private final List<String> ids;
    private final Map<String, String> variables;
    private final List<LocalGpus.Gpu> gpus;
    private final Ticker renewal;
    private final Consumer<OwnHold> onClose;
    private final AtomicBoolean closed = new AtomicBoolean();

    private OwnHold(Grant grant, Inventory inventory, Consumer<OwnHold> onClose) {
        this.onClose = onClose;
        booking = grant.place().booking();
        ids = grant.place().devices().stream().map(Device::id).toList();
        variables = Visibility.variables(grant.place().devices(), inventory);
        gpus = LocalGpus.withReadings(grant.place().devices(), inventory);
        post = grant.post();
        renewal = new Ticker("stoker-hold", Units.SECOND, this::renew);
    }

    /** Waits in line until it has them, the thread is interrupted or {@code abandoned} says so. */
    public static OwnHold acquire(
            Workspace workspace, RunSettings terms, BooleanSupplier abandoned, Consumer<OwnHold> onClose) {
        Admission admission = Admission.of(workspace, terms, AgentSettings.DEFAULT, workspace.environment());
        if (admission.terms().policy().has(Policy.Trait.CPU_STANDS_IN)) {
            workspace.note("no GPU driver was found, so the lease holds no GPU");
        }
        try (Allocator allocator = workspace.allocator()) {
            Party party = allocator.party("lease of pid " + Self.pid(), false);
            DeviceWaiter.Manner manner = new DeviceWaiter.Manner(
                    party, true, !admission.terms().devices().isAny(), () -> {
                        if (Thread.currentThread().isInterrupted() || abandoned.getAsBoolean()) {
                            throw new CancellationException("the wait for a lease was ended");
                        }
                    });
            Grant grant = DeviceWaiter.acquire(workspace, allocator, admission, manner, Marks.fresh());
            return new OwnHold(grant, allocator.inventory(), onClose);
        }
    }

    public List<LocalGpus.Gpu> gpus() {
        return gpus;
    }

    public List<String> ids() {
        return ids;
    }

    /** Those with which a process sees only these devices. */
    public Map<String, String> variables() {
        return variables;
    }

    public List<Integer> cpus() {
        return booking.cpus();
    }

    @Override
    public void close() {
        if (!closed.getAndSet(true)) {
            renewal.close();
            post.remove();
            onClose.accept(this);
        }
    }

    private void renew() {
        try {
            post.renew(System.currentTimeMillis());
        } catch (StorageException e) {
            // It is tried again in a moment.
        }
    }
}
