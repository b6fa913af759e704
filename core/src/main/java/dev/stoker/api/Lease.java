package dev.stoker.api;

import dev.stoker.service.embed.OwnHold;
import java.util.List;

/**
 * A hold on GPUs for code in this JVM. Every Stoker on the machine keeps off them until it is closed, its
 * {@link Stoker} is closed, or this JVM ends. The code must select those GPUs itself, best by {@link Gpu#uuid}.
 */
public final class Lease implements AutoCloseable {
    private final OwnHold hold;

    Lease(OwnHold hold) {
        this.hold = hold;
    }

    /** {@return the GPUs, with their readings when the lease began} */
    public List<Gpu> gpus() {
        return Gpu.of(hold.gpus());
    }

    /** {@return the cores that {@link Needs#withCpus} asked for} No thread is pinned to them. */
    public List<Integer> cpus() {
        return List.copyOf(hold.cpus());
    }

    /** Gives the GPUs back. A second call does nothing. */
    @Override
    public void close() {
        hold.close();
    }
}
