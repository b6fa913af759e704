package dev.stoker.bench;

import dev.stoker.json.Json;
import dev.stoker.model.Device;
import dev.stoker.model.Figure;
import dev.stoker.model.Figure.Measure;
import dev.stoker.model.StokerException;
import dev.stoker.model.Units;
import dev.stoker.os.ChildJvm;
import dev.stoker.os.Cores;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.os.Processes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Gauge} for each device and one for their pairs, so that a hang or a crash costs only those figures. */
public final class GaugeClient {
    private static final int PAIRS_PER_DURATION = 20;
    private static final long TIME_TO_LEAVE = 5 * Units.SECOND;

    private final long duration;
    private final long patience;
    private final long mark;

    /** The figures that came, in order, and why the rest did not. */
    public record Answer(List<Figure> figures, @Nullable String failure) {}

    /** A device is busy for {@code duration}, and a figure may be late by {@code patience}. */
    public GaugeClient(long duration, long patience, long mark) {
        this.duration = duration;
        this.patience = patience;
        this.mark = mark;
    }

    public Answer alone(Device device) {
        int count = Measure.OF_ONE_DEVICE.size();
        return run(List.of(device), count, duration / count);
    }

    /** For each device in turn, the copies from it to each of the others. */
    public Answer pairs(List<Device> devices) {
        return run(devices, devices.size() * (devices.size() - 1), duration / PAIRS_PER_DURATION);
    }

    private Answer run(List<Device> devices, int count, long millis) {
        List<String> uuids = devices.stream().map(Device::key).toList();
        List<Integer> allowed = Cores.allowed();
        List<Integer> near = devices.stream()
                .flatMap(device -> device.nearCpus().stream())
                .filter(allowed::contains)
                .distinct()
                .toList();
        List<String> command = new ArrayList<>(
                List.of(Gauge.class.getName(), Long.toString(millis), (near.isEmpty() ? allowed : near).toString()));
        command.addAll(uuids);
        // Launches that block would leave the device idle between them.
        ChildJvm gauge = new ChildJvm(
                command, Map.of("CUDA_VISIBLE_DEVICES", String.join(",", uuids), "CUDA_LAUNCH_BLOCKING", "0"), mark);
        List<Figure> figures = new ArrayList<>();
        try (gauge) {
            while (figures.size() < count) {
                Json reply = Json.parse(gauge.nextReply(2 * millis + patience));
                if (reply.has("error")) {
                    return new Answer(figures, reply.string("error"));
                }
                figures.add(new Figure(
                        reply.choice("measure", Measure.class),
                        reply.string("instruction"),
                        reply.optionalNumber("rate"),
                        reply.optionalString("problem")));
            }
            return new Answer(figures, null);
        } catch (StokerException e) {
            return new Answer(figures, "the driver failed: " + e.getMessage());
        } finally {
            awaitEnd(gauge.pid());
        }
    }

    /** The device is free only when the process has gone, but one that is stuck in the driver may never go. */
    private void awaitEnd(int pid) {
        Moment deadline = Moment.in(TIME_TO_LEAVE);
        while (Processes.stat(pid).filter(Processes.Stat::alive).isPresent() && !deadline.hasCome()) {
            Poll.pause(5);
        }
    }
}
