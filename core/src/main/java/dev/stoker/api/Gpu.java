package dev.stoker.api;

import dev.stoker.model.Device;
import dev.stoker.model.Reading;
import dev.stoker.service.embed.LocalGpus;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A GPU or a MIG slice, with its readings at one moment. A reading that the driver does not give is empty. Two are
 * equal if they are the same device, whatever their readings.
 */
public final class Gpu {
    private final int index;
    private final Device device;
    private final Reading reading;

    Gpu(LocalGpus.Gpu gpu) {
        index = gpu.index();
        device = gpu.device();
        reading = gpu.reading();
    }

    static List<Gpu> of(List<LocalGpus.Gpu> gpus) {
        return gpus.stream().map(Gpu::new).toList();
    }

    /** {@return its number as nvidia-smi gives it, which {@link Stoker#onGpu} takes} Slices have that of their card. */
    public int index() {
        return index;
    }

    /** {@return the UUID, which names it to CUDA whatever the numbering} */
    public Optional<String> uuid() {
        return Optional.ofNullable(device.uuid());
    }

    /** {@return the name of the model, or an empty text where no driver tells} */
    public String model() {
        return device.model();
    }

    /** {@return its memory in bytes} */
    public OptionalLong totalMemory() {
        return reading.memory() == null
                ? OptionalLong.empty()
                : OptionalLong.of(reading.memory().total());
    }

    /** {@return the bytes that can still be allocated} */
    public OptionalLong freeMemory() {
        return reading.memory() == null
                ? OptionalLong.empty()
                : OptionalLong.of(reading.memory().free());
    }

    /** {@return how busy it is, in percent} */
    public OptionalInt utilisation() {
        return whole(reading.utilisation());
    }

    /** {@return its temperature in degrees Celsius} */
    public OptionalInt temperature() {
        return whole(reading.temperature());
    }

    /** {@return the watts that it draws} */
    public OptionalDouble power() {
        return reading.power() == null ? OptionalDouble.empty() : OptionalDouble.of(reading.power() / 1000.0);
    }

    /** {@return why it cannot be used, if it cannot} */
    public Optional<String> fault() {
        return Optional.ofNullable(reading.fault());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Gpu gpu && device.key().equals(gpu.device.key());
    }

    @Override
    public int hashCode() {
        return device.key().hashCode();
    }

    @Override
    public String toString() {
        return "GPU " + device.id() + (model().isEmpty() ? "" : " (" + model() + ")");
    }

    private static OptionalInt whole(@Nullable Long value) {
        return value == null ? OptionalInt.empty() : OptionalInt.of(value.intValue());
    }
}
