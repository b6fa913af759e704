package dev.stoker.device;

import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Inventory;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The variables that tell a task which GPUs are its own. */
public final class Visibility {
    static final String CUDA = "CUDA_VISIBLE_DEVICES";
    static final String ORDER = "CUDA_DEVICE_ORDER";
    private static final String BY_BUS = "PCI_BUS_ID";
    private static final String ROCR = "ROCR_VISIBLE_DEVICES";
    private static final String HIP = "HIP_VISIBLE_DEVICES";

    private Visibility() {}

    /** A mask that the caller inherited, and the variable that it came from. */
    public record Mask(String variable, DeviceChoice choice) {}

    public static Optional<Mask> inherited(Map<String, String> environment, Inventory inventory) {
        boolean amd = isAmd(inventory.devices());
        Optional<Mask> inner = first(environment, amd ? List.of(HIP, CUDA) : List.of(CUDA));
        // Slurm grants cards by the driver's numbers.
        if (!environment.containsKey("SLURM_JOB_ID") && numbersDiffer(environment, inventory)) {
            return inner.map(mask -> inCudasOrder(mask, inventory));
        }
        Optional<Mask> outer = amd ? first(environment, List.of(ROCR)) : Optional.empty();
        return inner.isPresent() && outer.isPresent()
                ? Optional.of(within(outer.get(), inner.get()))
                : outer.or(() -> inner);
    }

    /** With no devices, the task sees no GPU. With opaque ones, nothing is set. */
    public static Map<String, String> variables(List<Device> devices, Inventory inventory) {
        if (devices.isEmpty()) {
            return Map.of(CUDA, "");
        }
        if (devices.getFirst().kind() == Device.Kind.OPAQUE) {
            return Map.of();
        }
        String list = mask(devices, inventory);
        return isAmd(devices) ? Map.of(ROCR, list) : Map.of(CUDA, list, ORDER, BY_BUS);
    }

    /** Indices where they are safe, since some programs crash on UUIDs. A faulted card can shift CUDA's numbering. */
    public static String mask(List<Device> devices, Inventory inventory) {
        boolean shifted = inventory.hasFault()
                || inventory.devices().stream().anyMatch(device -> device.kind() == Device.Kind.MIG);
        return devices.stream()
                .map(device -> shifted && device.uuid() != null ? Device.withoutSlot(device.key()) : device.id())
                .collect(Collectors.joining(","));
    }

    /** For programs that will run with {@code environment}, and not with the order that Stoker sets for its tasks. */
    public static String maskForShell(List<Device> devices, Inventory inventory, Map<String, String> environment) {
        return numbersDiffer(environment, inventory) && devices.stream().allMatch(device -> device.uuid() != null)
                ? devices.stream().map(Device::key).collect(Collectors.joining(","))
                : mask(devices, inventory);
    }

    /** Variables that would filter an AMD task's GPUs a second time and leave it none. */
    public static Set<String> conflicting(List<Device> devices) {
        return isAmd(devices) ? Set.of(HIP, CUDA, "GPU_DEVICE_ORDINAL") : Set.of();
    }

    /** Unless told otherwise, CUDA puts the fastest card first, while the driver goes by the bus. */
    private static boolean numbersDiffer(Map<String, String> environment, Inventory inventory) {
        return !BY_BUS.equals(environment.get(ORDER))
                && inventory.devices().stream().allMatch(device -> device.kind() == Device.Kind.NVIDIA)
                && inventory.devices().stream()
                                .map(Device::model)
                                .filter(model -> !model.isEmpty())
                                .distinct()
                                .count()
                        > 1;
    }

    private static Mask inCudasOrder(Mask mask, Inventory inventory) {
        List<String> names = mask.choice.names().stream()
                .map(name -> name.matches("\\d{1,4}") ? cardAt(Integer.parseInt(name), inventory) : name)
                .toList();
        return new Mask(mask.variable, new DeviceChoice(mask.choice.kind(), names));
    }

    /** A number that CUDA does not have stays, to be refused by that name. */
    private static String cardAt(int ordinal, Inventory inventory) {
        List<String> order = CudaOrder.of(inventory.devices());
        return ordinal < order.size() ? order.get(ordinal) : Integer.toString(ordinal);
    }

    private static Optional<Mask> first(Map<String, String> environment, List<String> variables) {
        return variables.stream()
                .filter(environment::containsKey)
                .findFirst()
                .map(name -> new Mask(name, DeviceChoice.mask(environment.getOrDefault(name, ""))));
    }

    /** HIP counts among the GPUs that ROCR has left. A scheduler that sets both to one list means that list. */
    private static Mask within(Mask outer, Mask inner) {
        List<String> left = outer.choice.names();
        if (left.isEmpty() || outer.choice.equals(inner.choice)) {
            return outer;
        }
        List<String> names = inner.choice.names().stream()
                .map(name -> name.matches("\\d+") ? Integer.parseInt(name) : left.indexOf(name))
                .takeWhile(position -> position >= 0 && position < left.size())
                .map(left::get)
                .toList();
        return new Mask(
                names.isEmpty() ? inner.variable : outer.variable, new DeviceChoice(DeviceChoice.Kind.GPUS, names));
    }

    private static boolean isAmd(List<Device> devices) {
        return !devices.isEmpty() && devices.getFirst().kind() == Device.Kind.AMD;
    }
}
