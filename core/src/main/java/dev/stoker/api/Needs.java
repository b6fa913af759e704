package dev.stoker.api;

import dev.stoker.model.Limits;
import java.math.BigDecimal;
import java.util.List;

/**
 * What a task or a {@link Lease} needs. It is immutable. Sizes are in bytes.
 *
 * {@snippet :
 * Needs big = Needs.gpus(2).withCpus(8).withMemory(32L << 30).withGpuModel("H100");
 * Needs small = Needs.gpus(1).withVram(10L << 30);
 * }
 */
public final class Needs {
    private static final long LARGEST_SIZE = 1L << 50;

    final dev.stoker.model.Needs amounts;
    final List<Integer> among;

    private Needs(dev.stoker.model.Needs amounts, List<Integer> among) {
        this.amounts = amounts;
        this.among = among;
    }

    /**
     * {@return the need for whole GPUs}
     *
     * @param count how many; 0 for work on the CPU
     */
    public static Needs gpus(int count) {
        Checks.require(
                count >= 0 && count <= Limits.DEVICES, count + " is not a number of GPUs from 0 to " + Limits.DEVICES);
        return of(count * dev.stoker.model.Needs.WHOLE);
    }

    /**
     * {@return the need for a part of one GPU} Stoker books it, and the code must keep to it.
     *
     * @param share from 0.001 to 1, rounded down to thousandths
     */
    public static Needs gpuShare(double share) {
        Checks.require(share >= 0.001 && share <= 1, share + " is not a share of a GPU from 0.001 to 1");
        return of(BigDecimal.valueOf(share).movePointRight(3).intValue());
    }

    /**
     * {@return these needs, sharing GPUs by memory}
     *
     * @param bytes needed on each GPU
     */
    public Needs withVram(long bytes) {
        return new Needs(amounts.withVram(size(bytes)), among);
    }

    /**
     * {@return these needs, with cores that no other task is given}
     *
     * @param count how many
     */
    public Needs withCpus(int count) {
        Checks.require(count > 0, count + " is not a number of cores; give 1 or more");
        return with(count, amounts.memory(), amounts.model(), amounts.ignoreOutsiders());
    }

    /**
     * {@return these needs, with host memory}
     *
     * @param bytes how much
     */
    public Needs withMemory(long bytes) {
        return with(amounts.cpus(), size(bytes), amounts.model(), amounts.ignoreOutsiders());
    }

    /**
     * {@return these needs, for one kind of GPU}
     *
     * @param text that the model's name contains, in any case
     */
    public Needs withGpuModel(String text) {
        return with(amounts.cpus(), amounts.memory(), Checks.text(text, "a model"), amounts.ignoreOutsiders());
    }

    /** {@return these needs, content with GPUs that processes outside Stoker are on} */
    public Needs ignoringOutsiders() {
        return with(amounts.cpus(), amounts.memory(), amounts.model(), true);
    }

    /**
     * {@return these needs, to be met by the named GPUs alone}
     *
     * @param gpus each an {@link Gpu#index}
     */
    public Needs among(List<Integer> gpus) {
        Checks.require(!gpus.isEmpty(), "the list of GPUs is empty");
        return new Needs(amounts, List.copyOf(gpus));
    }

    private Needs with(int cpus, long memory, String model, boolean ignoreOutsiders) {
        return new Needs(
                new dev.stoker.model.Needs(amounts.thousandths(), amounts.vram(), cpus, memory, model, ignoreOutsiders),
                among);
    }

    private static Needs of(int thousandths) {
        return new Needs(dev.stoker.model.Needs.ONE_DEVICE.withThousandths(thousandths), List.of());
    }

    private static long size(long bytes) {
        Checks.require(bytes > 0 && bytes <= LARGEST_SIZE, bytes + " is not a number of bytes from 1 to 2^50");
        return bytes;
    }
}
