package dev.stoker.service.embed;

import dev.stoker.device.Sampler;
import dev.stoker.device.Visibility;
import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.model.UsageException;
import dev.stoker.os.Moment;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/** The GPUs of this machine that an inherited mask leaves to a user's program. Any thread may ask. */
public final class LocalGpus {
    private final Sampler sampler;
    private final Map<String, String> environment;
    private final EmbeddedLog log;
    private final AtomicBoolean warned = new AtomicBoolean();

    public record Gpu(Device device, Reading reading) {
        /** As nvidia-smi numbers it; a MIG slice has the index of its card. It is -1 for a UUID without a driver. */
        public int index() {
            String card = device.id().split(":", 2)[0];
            return card.matches("\\d+") ? Integer.parseInt(card) : -1;
        }

        private long freeMemory() {
            return reading.memory() == null ? -1 : reading.memory().free();
        }
    }

    LocalGpus(Sampler sampler, Map<String, String> environment, EmbeddedLog log) {
        this.sampler = sampler;
        this.environment = environment;
        this.log = log;
    }

    /** With readings taken after this call began, unless the driver is too slow for that. */
    public List<Gpu> read() {
        Moment asked = Moment.now();
        sampler.inventory();
        Sampler.Sample sample = sampler.freshSince(asked);
        return visible(sample == null ? Inventory.NO_DRIVER : sample.inventory());
    }

    /** The first of those that work and have the most free memory. */
    public Optional<Gpu> best() {
        return read().stream()
                .filter(gpu -> gpu.reading.fault() == null)
                .reduce((best, gpu) -> gpu.freeMemory() > best.freeMemory() ? gpu : best);
    }

    /** Refuses an index that is not among them. As with {@code --gpus}, any is believed where nothing says otherwise. */
    DeviceChoice check(List<Integer> indices) {
        if (indices.isEmpty()) {
            return DeviceChoice.ANY;
        }
        Inventory inventory = sampler.inventory();
        boolean believed = !inventory.hasDriver()
                && Visibility.inherited(environment, inventory).isEmpty();
        List<Integer> valid =
                visible(inventory).stream().map(Gpu::index).distinct().toList();
        for (int index : indices) {
            if (index < 0 || (!believed && !valid.contains(index))) {
                throw new UsageException("GPU " + index + " is not among those that this process may use: " + valid);
            }
        }
        if (believed && !warned.getAndSet(true)) {
            log.warn("no GPU driver was found, so GPU numbers are taken at your word");
        }
        return choice(indices);
    }

    static DeviceChoice choice(List<Integer> indices) {
        return indices.isEmpty()
                ? DeviceChoice.ANY
                : new DeviceChoice(
                        DeviceChoice.Kind.GPUS,
                        indices.stream().distinct().map(String::valueOf).toList());
    }

    static List<Gpu> withReadings(List<Device> devices, Inventory inventory) {
        return devices.stream()
                .map(device -> new Gpu(device, inventory.reading(device.key())))
                .toList();
    }

    private List<Gpu> visible(Inventory inventory) {
        DeviceChoice mask = Visibility.inherited(environment, inventory)
                .map(Visibility.Mask::choice)
                .orElse(DeviceChoice.ANY);
        return withReadings(inventory.present(mask), inventory);
    }
}
