package dev.stoker.service.home;

import dev.stoker.board.Board;
import dev.stoker.device.Sampler;
import dev.stoker.history.History;
import dev.stoker.history.Observation;
import dev.stoker.history.Series;
import dev.stoker.history.Use;
import dev.stoker.model.Device;
import dev.stoker.model.Hold;
import dev.stoker.model.Reading;
import dev.stoker.model.StokerException;
import dev.stoker.model.Units;
import dev.stoker.os.Machine;
import dev.stoker.os.Poll;
import dev.stoker.os.Self;
import dev.stoker.plan.Planner;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Stores the GPU readings that this process takes, and who had each GPU. It has a thread of its own, so neither the
 * number of tasks nor a slow disk matters to an agent's loop.
 */
public final class HistoryRecorder implements AutoCloseable {
    private static final long INTERVAL = 2 * Units.SECOND;
    private static final long WRITE_INTERVAL = 6 * Units.SECOND;
    private static final long LONGEST_UNWRITTEN = 5 * Units.MINUTE;
    private static final long CLOSING_PATIENCE = Units.SECOND;

    /** After a longer silence, the process was frozen or the machine asleep. */
    private static final long LONGEST_GAP = 15 * Units.SECOND;

    private final History history;
    private final Supplier<List<Sighting>> sightings;
    private final Map<Series.Gpu, List<Observation>> unwritten = new HashMap<>();
    private final Thread thread;
    private volatile boolean closed;
    private volatile boolean hasSeen;
    private long lookedAt = System.currentTimeMillis();
    private long writtenAt = lookedAt;

    /** One reading of one GPU. {@code host} is empty for this machine. */
    public record Sighting(String host, Device device, Reading reading, List<Hold> holds) {}

    private HistoryRecorder(History history, Supplier<List<Sighting>> sightings, Runnable atEnd) {
        this.history = history;
        this.sightings = sightings;
        thread = Thread.ofPlatform().daemon().name("stoker-historian").start(() -> {
            keepLooking();
            atEnd.run();
        });
    }

    /** {@code board} must be one that posts nothing, so that it shows this process's holds too. */
    static HistoryRecorder ofMachine(Home home, Sampler sampler, Board board) {
        return new HistoryRecorder(machineHistory(home), () -> sightings(sampler.latest(), board), () -> {});
    }

    /** Records other machines' GPUs. Its thread calls {@code atEnd} last. */
    public static HistoryRecorder ofLab(Home home, Supplier<List<Sighting>> sightings, Runnable atEnd) {
        return new HistoryRecorder(labHistory(home), sightings, atEnd);
    }

    public static List<Series> read(Workspace workspace, long since, long now) {
        List<Series> found = new ArrayList<>(machineHistory(workspace.home()).read(since, now));
        if (workspace.isLab()) {
            found.addAll(labHistory(workspace.home()).read(since, now));
        }
        return found;
    }

    public static Series.Gpu describe(String host, Device device, Reading reading) {
        Reading.Memory memory = reading.memory();
        return new Series.Gpu(
                host,
                device.key(),
                device.id(),
                device.model(),
                memory == null ? null : Long.valueOf(memory.capacity()));
    }

    public static String host(Series.Gpu gpu) {
        return gpu.host().isEmpty() ? Machine.host() : gpu.host();
    }

    /** Waits briefly for the last write, unless no reading was recorded. */
    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
        try {
            if (hasSeen) {
                thread.join(CLOSING_PATIENCE);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static History machineHistory(Home home) {
        return new History(home.directory().resolve("history"));
    }

    private static History labHistory(Home home) {
        return new History(home.place().resolve("history"));
    }

    private static List<Sighting> sightings(Sampler.@Nullable Sample sample, Board board) {
        if (sample == null || sample.trouble() != null || sample.startedAt().age() > LONGEST_GAP) {
            return List.of();
        }
        List<Hold> holds = board.read(System.currentTimeMillis()).holds();
        return sample.inventory().devices().stream()
                .map(device -> new Sighting(
                        "",
                        device,
                        sample.inventory().reading(device.key()),
                        holds.stream()
                                .filter(hold -> hold.booking().devices().stream()
                                        .map(Device::withoutSlot)
                                        .anyMatch(device.key()::equals))
                                .toList()))
                .toList();
    }

    private void keepLooking() {
        boolean last = false;
        while (!last) {
            Poll.pause(INTERVAL);
            last = closed;
            long now = System.currentTimeMillis();
            try {
                if ((!last || hasSeen) && now > lookedAt && now - lookedAt <= LONGEST_GAP) {
                    sightings.get().forEach(sighting -> note(sighting, now));
                }
                boolean due = !unwritten.isEmpty() && (last || Math.abs(now - writtenAt) >= WRITE_INTERVAL);
                if (due && (history.append(unwritten) || Math.abs(now - writtenAt) > LONGEST_UNWRITTEN)) {
                    unwritten.clear();
                    writtenAt = now;
                }
            } catch (StokerException e) {
                // A full disk, or a board or a database that is away, leaves this time unknown. Others report those.
                unwritten.clear();
            }
            lookedAt = now;
        }
    }

    private void note(Sighting sighting, long now) {
        if (!hasSeen) {
            hasSeen = true;
            history.forgetOld(now);
        }
        Reading reading = sighting.reading;
        Reading.Memory memory = reading.memory();
        if (sighting.device.hasDriver() && !sighting.device.isUnidentified()) {
            unwritten
                    .computeIfAbsent(describe(sighting.host, sighting.device, reading), gpu -> new ArrayList<>())
                    .add(new Observation(
                            lookedAt,
                            now,
                            use(sighting),
                            reading.utilisation(),
                            reading.busySms(),
                            memory == null ? null : Long.valueOf(memory.used()),
                            reading.fault() != null));
        }
    }

    private static Use use(Sighting sighting) {
        String user = Machine.userName(Self.uid());
        List<Hold> own = sighting.holds.stream()
                .filter(hold -> hold.party().user().equals(user))
                .toList();
        if (!own.isEmpty()) {
            return own.stream().allMatch(Hold::isReservation) ? Use.RESERVED : Use.TASK;
        }
        return sighting.holds.isEmpty() && Planner.isUsable(sighting.device, sighting.reading) ? Use.FREE : Use.OTHER;
    }
}
