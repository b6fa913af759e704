package dev.stoker.service.hold;

import dev.stoker.agent.Allocator;
import dev.stoker.bench.GaugeClient;
import dev.stoker.board.Post;
import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Figure;
import dev.stoker.model.Inventory;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.Policy;
import dev.stoker.model.Reading;
import dev.stoker.model.RunSettings;
import dev.stoker.model.StokerException;
import dev.stoker.os.Marks;
import dev.stoker.os.Moment;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.machine.GpuStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** {@code stoker bench}: measures GPUs while it holds them on the board. */
public final class Bench {
    private final Workspace workspace;
    private final Manner manner;
    private final long mark = Marks.fresh();
    private final GaugeClient gauges;
    private final DeviceChoice choice;

    /** What to do about GPUs that others have. */
    public enum Manner {
        WAIT,
        GIVE_UP,
        /** As a drop-in does. */
        TAKE
    }

    /** Each GPU is busy for {@code duration}, and is given up when a figure is late by {@code patience}. */
    public Bench(Workspace workspace, DeviceChoice asked, Manner manner, long duration, long patience) {
        this.workspace = workspace;
        this.manner = manner;
        gauges = new GaugeClient(duration, patience, mark);
        Inventory inventory = workspace.sampler().inventory();
        if (!inventory.hasDriver()) {
            throw new StokerException("no GPU driver was found, so there is nothing to measure");
        }
        if (inventory.devices().stream().allMatch(device -> device.kind() == Device.Kind.AMD)) {
            throw new StokerException("the driver reports no NVIDIA GPU, and only those can be measured");
        }
        choice = Admission.resolve(asked, workspace.environment(), inventory);
    }

    /** Measures once. {@code progress} is told what comes next. */
    public BenchResults round(Consumer<String> progress) {
        long startedAt = System.currentTimeMillis();
        Inventory inventory = workspace.sampler().inventory();
        List<Device> devices = inventory.present(choice);
        List<BenchResults.Row> rows = new ArrayList<>();
        List<Device> cards = new ArrayList<>();
        for (Device device : devices) {
            String fault = inventory.reading(device.key()).fault();
            if (fault != null) {
                rows.add(new BenchResults.Row(device, List.of(), fault, false));
            } else if (device.kind() == Device.Kind.MIG) {
                // Slices are given out one at a time, and cannot copy to each other.
                rows.add(holding(List.of(device), () -> measure(device, progress)));
            } else {
                cards.add(device);
            }
        }
        BenchResults linked = cards.isEmpty()
                ? new BenchResults(startedAt, List.of(), List.of(), null)
                : holding(cards, () -> measureTogether(cards, progress));
        rows.addAll(linked.rows());
        rows.sort(Comparator.comparingInt(row -> devices.indexOf(row.device())));
        if (rows.stream().allMatch(row -> row.figures().isEmpty())) {
            throw new StokerException("nothing was measured: "
                    + (rows.isEmpty()
                            ? "the driver no longer lists the GPUs"
                            : "GPU " + rows.getFirst().device().id() + ": "
                                    + rows.getFirst().failure()));
        }
        return new BenchResults(startedAt, rows, linked.pairs(), linked.pairsFailure());
    }

    private BenchResults measureTogether(List<Device> cards, Consumer<String> progress) {
        long startedAt = System.currentTimeMillis();
        List<BenchResults.Row> rows =
                cards.stream().map(card -> measure(card, progress)).toList();
        List<Device> sound = rows.stream()
                .filter(row -> !row.failed())
                .map(BenchResults.Row::device)
                .toList();
        if (sound.size() < 2) {
            return new BenchResults(startedAt, rows, List.of(), null);
        }
        progress.accept("measuring copies between GPUs " + Inventory.ids(sound));
        GaugeClient.Answer answer = gauges.pairs(sound);
        Iterator<Figure> figures = answer.figures().iterator();
        List<BenchResults.Pair> pairs = new ArrayList<>();
        for (Device from : sound) {
            for (Device to : sound) {
                if (!from.equals(to) && figures.hasNext()) {
                    pairs.add(new BenchResults.Pair(from, to, figures.next()));
                }
            }
        }
        return new BenchResults(startedAt, rows, pairs, answer.failure());
    }

    private BenchResults.Row measure(Device device, Consumer<String> progress) {
        progress.accept("measuring GPU " + device.id());
        boolean shared = manner == Manner.TAKE && isShared(device);
        GaugeClient.Answer answer = gauges.alone(device);
        return new BenchResults.Row(device, answer.figures(), answer.failure(), shared);
    }

    private boolean isShared(Device device) {
        return GpuStatus.read(workspace).rows().stream()
                .filter(row -> row.device().key().equals(device.key()))
                .anyMatch(row -> row.outsiders().stream().anyMatch(Reading.GpuProcess::isLarge)
                        || row.holds().stream().anyMatch(hold -> !hold.isReservation() && hold.mark() != mark));
    }

    /** The hold's descriptor stays here, since a child that is stuck in the driver could keep it for ever. */
    private <T> T holding(List<Device> devices, Supplier<T> work) {
        Post post = hold(devices);
        try {
            return work.get();
        } finally {
            // An older reading would show the next round its own finished work as an outsider.
            workspace.sampler().freshSince(Moment.now());
            post.remove();
        }
    }

    private Post hold(List<Device> devices) {
        Needs needs = Needs.ONE_DEVICE
                .withThousandths(devices.size() * Needs.WHOLE)
                .with(JobSettings.IGNORE_OUTSIDERS, manner == Manner.TAKE);
        RunSettings terms = new RunSettings(Inventory.choiceOf(devices), needs, Policy.DEFAULT);
        try (Allocator allocator = workspace.allocator()) {
            if (manner == Manner.TAKE) {
                allocator.ignoreColleagues();
            }
            Party party = allocator.party("bench", false);
            return DeviceWaiter.acquire(
                            workspace,
                            allocator,
                            new Admission(terms, devices, workspace.sampler().inventory()),
                            new DeviceWaiter.Manner(party, manner != Manner.GIVE_UP, !choice.isAny()),
                            mark)
                    .post();
        }
    }
}
