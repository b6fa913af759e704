package dev.stoker.agent;

import dev.stoker.container.ImageTrial;
import dev.stoker.device.DriverException;
import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Inventory;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.PauseRequests;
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
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** The jobs that an agent serves, and what they ask of the planner. */
final class Roster {
    private final Source source;
    private final Allocator allocator;
    private final Map<Long, ServedJob> jobs = new LinkedHashMap<>();
    private final Map<Shape.Key, Shape> shapes = new LinkedHashMap<>();
    private final Map<ServedJob, Boolean> considered = new LinkedHashMap<>();
    private final int cores = Cores.allowed().size();
    private DeviceChoice agentDevices = DeviceChoice.ANY;

    Roster(Source source, Allocator allocator) {
        this.source = source;
        this.allocator = allocator;
    }

    static boolean takesCpuSlot(JobSpec spec) {
        return spec.needs().deviceCount() == 0 && spec.policy().parallel() == 0;
    }

    /** How many tasks without a device may run at once, if the job's are such tasks; otherwise 0. */
    static int cpuSlots(JobSpec spec, int cores) {
        if (!takesCpuSlot(spec)) {
            return 0;
        }
        return spec.policy().has(Policy.Trait.CPU_STANDS_IN) ? 1 : cores;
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
        shapes.clear();
        considered.clear();
        for (Job job : latest) {
            ServedJob served = Objects.requireNonNullElseGet(before.remove(job.id()), () -> new ServedJob(source, job));
            served.update(job);
            jobs.put(job.id(), served);
            shapeOf(served).add(served);
        }
        return before.values().stream().map(ServedJob::job).toList();
    }

    /** From now on, just these jobs are paused. Returns a notice for each that was not. */
    List<String> pause(Set<Long> paused) {
        List<String> notices = new ArrayList<>();
        jobs.forEach((id, served) -> {
            if (paused.contains(id) && !served.isPaused()) {
                notices.add(PauseRequests.describe(served.job()));
            }
            served.setPaused(paused.contains(id));
        });
        return notices;
    }

    Collection<ServedJob> all() {
        return Collections.unmodifiableCollection(jobs.values());
    }

    ServedJob get(long job) {
        return Objects.requireNonNull(jobs.get(job));
    }

    boolean contains(ServedJob served) {
        return served.equals(jobs.get(served.job().id()));
    }

    void remove(ServedJob served) {
        shapeOf(served).remove(served);
        jobs.remove(served.job().id());
        considered.remove(served);
    }

    /** Notes that tasks of the job have started or ended, which changes its place in turn. */
    void countRunning(ServedJob served, int change, long now) {
        Shape shape = shapeOf(served);
        shape.remove(served);
        served.countRunning(change, now);
        if (contains(served)) {
            shape.add(served);
        }
    }

    /** The jobs that {@link #demands} last looked at. The others are behind enough jobs that could start. */
    Set<ServedJob> considered() {
        return considered.keySet();
    }

    /** The cost does not grow with the number of jobs that wait their turn. */
    List<Demand> demands(long now) {
        considered.clear();
        List<Demand> demands = new ArrayList<>();
        for (Shape shape : shapes.values()) {
            shape.offer(served -> considered.computeIfAbsent(served, _ -> addDemand(served, now, demands)));
        }
        demands.sort(Comparator.comparing(demand -> get(demand.job()), Shape.IN_TURN));
        return demands;
    }

    /** Says whether the job would start a task if there were room. */
    private boolean addDemand(ServedJob served, long now, List<Demand> demands) {
        int ready = served.refill(now);
        if (ready == 0) {
            return false;
        }
        if (served.isPaused()) {
            served.explain(new WaitReason.AtLimit(PauseRequests.describe(served.job())));
            return false;
        }
        try {
            Optional<String> obstacle = served.image().obstacle(served.policy(), () -> trial(served));
            if (obstacle.isPresent()) {
                served.explain(new WaitReason.Unavailable(obstacle.get()));
                return false;
            }
            demands.add(demand(served, ready));
        } catch (DriverException e) {
            served.explain(new WaitReason.Unavailable(
                    String.valueOf(e.getMessage()).lines().findFirst().orElse("")));
        }
        return served.policy().parallel() == 0
                || served.running() < served.policy().parallel();
    }

    private ImageTrial trial(ServedJob served) {
        JobSpec spec = served.job().spec();
        return ImageTrial.of(
                spec.policy(),
                spec.needs(),
                spec.origin().runDirectory(),
                served.environment(),
                devices(spec),
                allocator.inventory());
    }

    private Shape shapeOf(ServedJob served) {
        return shapes.computeIfAbsent(Shape.Key.of(served.job().spec()), _ -> new Shape());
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

        return new Demand(
                job.id(),
                waiter,
                policy.parallel(),
                cpuSlots(spec, cores),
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
