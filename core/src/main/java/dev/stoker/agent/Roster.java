package dev.stoker.agent;

import dev.stoker.device.DriverException;
import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Inventory;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.Policy;
import dev.stoker.model.Waiter;
import dev.stoker.os.Cores;
import dev.stoker.plan.Demand;
import dev.stoker.plan.Planner;
import dev.stoker.plan.Sharing;
import dev.stoker.plan.WaitReason;
import dev.stoker.source.Source;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The jobs that an agent serves, and what they ask of the planner. */
final class Roster {
    /** Jobs that ask for the same are served in order, so the planner need only see the first few. */
    private static final int JOBS_PER_SHAPE = 48;

    private static final Comparator<ServedJob> IN_TURN = Comparator.<ServedJob, Boolean>comparing(
                    served -> !served.policy().has(JobSettings.URGENT))
            .thenComparingLong(served -> -(long) served.job().priority())
            .thenComparingInt(ServedJob::running)
            .thenComparingLong(ServedJob::since);

    private final Source source;
    private final Allocator allocator;
    private final Map<Long, ServedJob> jobs = new LinkedHashMap<>();
    private final int cores = Cores.allowed().size();
    private DeviceChoice agentDevices = DeviceChoice.ANY;

    private record Shape(Needs needs, DeviceChoice devices, long longest) {}

    Roster(Source source, Allocator allocator) {
        this.source = source;
        this.allocator = allocator;
    }

    static boolean takesCpuSlot(JobSpec spec) {
        return spec.needs().deviceCount() == 0 && spec.policy().parallel() == 0;
    }

    static Party party(Allocator allocator, Job job) {
        // Colleagues can read the board, and a command may hold a secret.
        String name = job.spec().name();
        return allocator.party(
                "job " + job.reference() + (name.isEmpty() ? "" : " " + name),
                job.spec().policy().has(JobSettings.URGENT));
    }

    void useDevices(DeviceChoice choice) {
        agentDevices = choice;
        jobs.values().forEach(served -> served.update(served.job()));
    }

    /** Reads the jobs again, and returns those that another process has ended. */
    List<Job> reload() {
        List<Job> latest = source.jobs();
        Map<Long, ServedJob> before = new HashMap<>(jobs);
        jobs.clear();
        for (Job job : latest) {
            ServedJob served = Objects.requireNonNullElseGet(before.remove(job.id()), () -> new ServedJob(source, job));
            served.update(job);
            jobs.put(job.id(), served);
        }
        return before.values().stream().map(ServedJob::job).toList();
    }

    Collection<ServedJob> all() {
        return jobs.values();
    }

    ServedJob get(long job) {
        return Objects.requireNonNull(jobs.get(job));
    }

    List<Demand> demands(long now) {
        List<ServedJob> inTurn = new ArrayList<>(jobs.values());
        inTurn.sort(IN_TURN);
        Map<Shape, Integer> seen = new HashMap<>();
        List<Demand> demands = new ArrayList<>();
        for (ServedJob served : inTurn) {
            JobSpec spec = served.job().spec();
            Shape shape = new Shape(
                    spec.needs(), spec.devices(), spec.policy().limits().longest());
            int ready = seen.getOrDefault(shape, 0) < JOBS_PER_SHAPE ? served.refill(now) : 0;
            if (ready > 0) {
                boolean atLimit = spec.policy().parallel() > 0
                        && served.running() >= spec.policy().parallel();
                seen.merge(shape, atLimit ? 0 : 1, Integer::sum);
                try {
                    demands.add(demand(served, ready));
                } catch (DriverException e) {
                    served.explain(new WaitReason.Unavailable(
                            String.valueOf(e.getMessage()).lines().findFirst().orElse("")));
                }
            }
        }
        return demands;
    }

    private Demand demand(ServedJob served, int ready) {
        Job job = served.job();
        JobSpec spec = job.spec();
        Policy policy = spec.policy();
        Needs needs = served.nextNeeds();
        Waiter waiter = new Waiter(
                party(allocator, job),
                needs,
                served.deviceKeys(() -> allocator.introduce(devices(spec))),
                ready,
                new Waiter.Rank(job.priority(), served.running(), served.since(), allocator.lastGrant()));
        int cpuSlots = policy.has(Policy.Trait.CPU_STANDS_IN) ? 1 : cores;
        return new Demand(
                job.id(),
                waiter,
                policy.parallel(),
                takesCpuSlot(spec) ? cpuSlots : 0,
                policy.limits().longest(),
                !spec.devices().isAny(),
                new Sharing(
                        policy.has(JobSettings.MPS) && spec.needs().packs(),
                        spec.needs().learnsVram(),
                        served.packing().levels()));
    }

    private List<Device> devices(JobSpec spec) {
        if (spec.needs().deviceCount() == 0) {
            return List.of();
        }
        Inventory inventory =
                Allocator.inventoryFor(spec.devices().isAny() ? agentDevices : spec.devices(), allocator.sampler());
        return Planner.suitable(inventory.common(spec.devices(), agentDevices), spec.needs(), inventory);
    }
}
