package dev.stoker.simulation;

import dev.stoker.board.Board;
import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.model.Reading;
import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** A simulated machine: its processes, its GPUs and what their driver says. */
final class Host {
    static final long GPU_MEMORY = 16 * Units.GIB;

    final World world;
    final String name;
    final Path directory;
    final Map<Integer, SimProcess> processes = new TreeMap<>();
    final List<Gpu> gpus = new ArrayList<>();

    /** How far its wall clock is off. */
    long skew;

    long driverHangsUntil;
    boolean boardRemoved;

    /** The descriptors that an agent has to spare. */
    long spareFiles = 10_000;

    private int boots;
    private boolean clockStepped;

    enum Health {
        SOUND,
        /** The driver reports it. */
        DEAD,
        /** Tasks fail on it, and the driver reports nothing. */
        TREACHEROUS
    }

    static final class Gpu {
        final Device device;
        final List<TaskRun> runs = new ArrayList<>();
        Health health = Health.SOUND;

        Gpu(int index) {
            device = new Device(
                    Device.Kind.NVIDIA, "GPU-" + index, Integer.toString(index), "Model", List.of(), Map.of());
        }

        private Reading reading() {
            if (health == Health.DEAD) {
                return Reading.faulted("it has fallen off the bus");
            }
            List<Reading.GpuProcess> users = runs.stream()
                    .filter(TaskRun::hasGpuMemory)
                    .map(run ->
                            new Reading.GpuProcess(run.main.pid, run.job.memoryUsed(), run.main.mark, "user", "task"))
                    .toList();
            long used = users.stream().mapToLong(Reading.GpuProcess::memory).sum();
            return new Reading(new Reading.Memory(GPU_MEMORY, used, GPU_MEMORY - used), 0L, null, null, users, null);
        }
    }

    Host(World world, int gpuCount) {
        this.world = world;
        name = "host" + world.hosts.size();
        directory = Disk.privateDirectory(world.root.resolve(name));
        IntStream.range(0, gpuCount).mapToObj(Gpu::new).forEach(gpus::add);
        world.hosts.add(this);
    }

    String boot() {
        return name + "-" + boots;
    }

    long wallClock() {
        return World.EPOCH + skew + world.now();
    }

    Board board() {
        return new Board(directory.resolve("board"), directory.resolve("copies"));
    }

    Inventory inventory() {
        Map<Device, Reading> found = new LinkedHashMap<>();
        gpus.forEach(gpu -> found.put(gpu.device, gpu.reading()));
        return Inventory.of(found);
    }

    List<SimProcess> named(String kind) {
        return processes.values().stream()
                .filter(each -> each.name.equals(kind))
                .toList();
    }

    void powerOff() {
        List<SimProcess> all = List.copyOf(processes.values());
        all.forEach(process -> process.disturbed = true);
        all.forEach(SimProcess::die);
        boots++;
    }

    /** One of the faults that can come at any moment. */
    void strike() {
        switch (world.random.nextInt(14)) {
            case 0, 1, 2 -> victim("agent").ifPresent(agent -> agent.crash("rest"));
            case 3, 4 -> victim("agent").ifPresent(agent -> agent.freeze("rest"));
            case 5, 6, 7 -> victim("keeper").ifPresent(keeper -> keeper.crash("any place"));
            case 13 -> {
                world.note("descriptors scarce", name);
                spareFiles = 0;
            }
            case 12 ->
                victim("keeper")
                        .ifPresent(keeper -> world.actors.stream()
                                .filter(actor -> actor.process() == keeper)
                                .forEach(actor -> ((KeeperModel) actor).stop()));
            case 8 -> breakGpu(Health.DEAD);
            case 9 -> breakGpu(Health.TREACHEROUS);
            case 10 -> {
                world.note("driver hung", name);
                driverHangsUntil = world.now() + world.random.nextLong(4000);
            }
            default -> {
                // No clock spans a restart, so a step next to one cannot be told from the time that it took.
                if (!clockStepped) {
                    world.note("machine down", name);
                    powerOff();
                }
            }
        }
    }

    void removeBoard() {
        world.note("board removed", name);
        boardRemoved = true;
        Disk.removeTree(directory.resolve("board"));
    }

    void stepClock() {
        if (boots > 0) {
            return;
        }
        clockStepped = true;
        long step = world.random.nextLong(Units.HOUR, Units.DAY) * (world.random.nextBoolean() ? 1 : -1);
        world.note("clock stepped", name + " by " + step + " ms");
        skew += step;
    }

    void repair() {
        gpus.forEach(gpu -> gpu.health = Health.SOUND);
    }

    private Optional<SimProcess> victim(String kind) {
        return Optional.of(named(kind)).filter(all -> !all.isEmpty()).map(world::pick);
    }

    private void breakGpu(Health health) {
        Gpu gpu = world.pick(gpus);
        if (gpu.health == Health.SOUND) {
            world.note(health == Health.DEAD ? "GPU died" : "GPU turned bad", gpu.device.id() + " of " + name);
            gpu.health = health;
            gpu.runs.forEach(TaskRun::failOnBadGpu);
        }
    }
}
