package dev.stoker.agent;

import dev.stoker.os.Cores;
import dev.stoker.os.Machine;
import dev.stoker.os.Moment;
import dev.stoker.os.load.Consumption;
import dev.stoker.os.load.CpuTimes;
import dev.stoker.plan.HostRoom;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Measures what the tasks of {@code --vram auto} use of the host, and how much of it they could have. */
final class HostGauge {
    /** A twentieth of the memory stays free. */
    private static final int RESERVE = 20;

    /** With fewer idle cores than this, tasks may be waiting for one. */
    private static final double CROWDED_BELOW = 0.5;

    private Map<Long, Long> cpuMillisByAttempt = Map.of();
    private Map<Integer, CpuTimes> coreTimes = Map.of();
    private Moment readAt = Moment.LONG_AGO;
    private double cores;
    private long memory;

    /** What these tasks use now and what nobody uses, together. */
    HostRoom room() {
        return new HostRoom(cores, memory);
    }

    /** Also tells each job what its tasks use. */
    void read(List<Execution> executions, Moment now) {
        Map<Long, Consumption> byMark = Consumption.byMark(
                executions.stream().map(execution -> execution.hold().mark()).collect(Collectors.toSet()),
                executions.stream()
                        .map(execution ->
                                execution.attempt().location().keeper().pid())
                        .collect(Collectors.toSet()));
        double elapsed = (double) Math.max(1, now.since(readAt));
        Map<Long, Long> cpuMillis = new HashMap<>();
        Map<ServedJob, DoubleSummaryStatistics> coresByJob = new HashMap<>();
        double used = 0;
        long resident = 0;
        for (Execution execution : executions) {
            Consumption latest = byMark.get(execution.hold().mark());
            if (latest != null) {
                ServedJob job = execution.slot().job();
                Long before = cpuMillisByAttempt.get(execution.attempt().id());
                double taken = Math.max(0, latest.cpuMillis() - (before == null ? 0 : before)) / elapsed;
                if (before != null) {
                    coresByJob
                            .computeIfAbsent(job, _ -> new DoubleSummaryStatistics())
                            .accept(taken);
                }
                cpuMillis.put(execution.attempt().id(), latest.cpuMillis());
                job.packing().noteResident(latest.resident());
                used += taken;
                resident += latest.resident();
            }
        }

        cpuMillisByAttempt = cpuMillis;
        readAt = now;
        cores = Math.min(Machine.cores(), used + idleCores());
        boolean crowded = cores - used < CROWDED_BELOW;
        coresByJob.forEach((job, taken) -> job.packing().noteCores(taken.getAverage(), crowded));
        memory = resident + Machine.freeMemory() - Machine.memory() / RESERVE;
    }

    /** A core of which nothing is known counts as idle. */
    private double idleCores() {
        Map<Integer, CpuTimes> earlier = coreTimes;
        coreTimes = CpuTimes.read();
        List<Integer> allowed = Cores.allowed();
        int busy = CpuTimes.percents(earlier, coreTimes, allowed).values().stream()
                .mapToInt(Integer::intValue)
                .sum();
        return allowed.size() - busy / 100.0;
    }
}
