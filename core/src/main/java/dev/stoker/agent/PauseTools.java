package dev.stoker.agent;

import dev.stoker.device.DriverException;
import dev.stoker.device.Sampler;
import dev.stoker.model.Device;
import dev.stoker.model.Hold;
import dev.stoker.model.Inventory;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Machine;
import dev.stoker.os.Moment;
import dev.stoker.pause.Driver;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What the {@link Pauser}s of one agent share: the driver, its readings and the host's memory. */
record PauseTools(Allocator allocator, List<Execution> executions, Driver driver, Runnable wake) {
    /** A twentieth of the host's memory stays free. */
    private static final int RESERVE = 20;

    /** Why the driver cannot move a task off its devices, as far as the agent knows without asking. */
    Optional<String> obstacle(Execution execution) {
        List<String> keys = execution.seat().booking().devices();
        if (!keys.stream().allMatch(key -> key.startsWith("GPU-") && key.equals(Device.withoutSlot(key)))) {
            return Optional.of("only whole NVIDIA GPUs have the checkpoint calls");
        }
        Inventory inventory = inventory(allocator);
        if (inventory.devices().stream()
                        .filter(device -> device.kind() == Device.Kind.NVIDIA && keys.contains(device.key()))
                        .count()
                < keys.size()) {
            return Optional.of("NVIDIA's driver does not list its GPUs");
        }
        if (execution.mps().isPresent()
                || keys.stream().anyMatch(key -> inventory.reading(key).hasMpsServer())) {
            return Optional.of("the driver cannot pause a task under MPS");
        }
        return execution.notes().attempt().incidents().otherGpus().isEmpty()
                ? Optional.empty()
                : Optional.of("it uses GPUs that it was not given");
    }

    /** Books the bytes on the board, or says why the host cannot take them. As with a device, the second of two sees the first. */
    Optional<String> bookHostMemory(Execution execution, long bytes) {
        if (bytes == 0) {
            return Optional.empty();
        }
        long underWay = executions.stream()
                .map(Execution::pauser)
                .filter(Pauser::isCopying)
                .mapToLong(pauser -> pauser.state().memory())
                .sum();
        long spare = Machine.freeMemory() - Machine.memory() / RESERVE - underWay;
        if (bytes <= spare) {
            try {
                execution.show(true, bytes);
                spare = bytes
                        + Machine.memory()
                        - Stream.concat(
                                        executions.stream().map(Execution::hold),
                                        allocator.board().read(allocator.clock().now()).holds().stream())
                                .map(Hold::booking)
                                .mapToLong(booking -> booking.memory())
                                .sum();
            } catch (StorageException e) {
                return Optional.of(String.valueOf(e.getMessage()));
            }
        }
        return bytes <= spare
                ? Optional.empty()
                : Optional.of("the host has " + Units.size(Math.max(0, spare)) + " to spare for its "
                        + Units.size(bytes) + " of GPU memory");
    }

    void askForReading() {
        inventory(allocator);
        allocator.sampler().refresh();
    }

    /** Nothing while the reading is awaited. If the driver fails, the readings are unknown. */
    Optional<Inventory> readingAfter(Moment asked) {
        Sampler.Sample sample = allocator.sampler().latest();
        if (sample == null) {
            return asked.age() > allocator.sampler().patience() ? Optional.of(Inventory.NO_DRIVER) : Optional.empty();
        }
        return sample.trouble() != null || !asked.isAfter(sample.startedAt())
                ? Optional.of(sample.inventory())
                : Optional.empty();
    }

    /** An agent that has only adopted tasks has not asked the driver yet. */
    static Inventory inventory(Allocator allocator) {
        try {
            return allocator.sampler().inventory();
        } catch (DriverException e) {
            return Inventory.NO_DRIVER;
        }
    }
}
