package dev.stoker.simulation;

import dev.stoker.agent.Recovery;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.TaskId;
import dev.stoker.model.Units;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Disk;
import dev.stoker.source.InputSpool;
import dev.stoker.source.Source;
import dev.stoker.source.queue.JobStore;
import dev.stoker.source.queue.PauseStore;
import dev.stoker.source.queue.Queue;
import dev.stoker.source.queue.Transitions;
import dev.stoker.source.sqlite.EmbeddedSource;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One machine with two homes, each with a queue on SQLite, a background agent, foreground runs and a user. */
final class QueueScenario implements Scenario {
    private static final List<Needs> SHAPES = List.of(
            Needs.ONE_DEVICE,
            Needs.ONE_DEVICE,
            Needs.ONE_DEVICE.withThousandths(2 * Needs.WHOLE),
            Needs.ONE_DEVICE.withThousandths(Needs.WHOLE / 2),
            Needs.ONE_DEVICE.withVram(6 * Units.GIB),
            Needs.ONE_DEVICE.withThousandths(0));

    private final World world;
    private final Host host;
    private final List<QueueFile> files;
    private final List<Home> homes = new ArrayList<>();
    private int commands;

    QueueScenario(World world, List<QueueFile> files) {
        this.files = files;
        files.forEach(QueueFile::empty);
        this.world = world;
        host = new Host(world, world.random.nextInt(2, 4));
    }

    @Override
    public void begin() {
        for (QueueFile file : files) {
            Home home = new Home("home" + homes.size(), file);
            homes.add(home);
            home.keepAgent(job -> !job.foreground(), () -> false);
        }
        for (int i = 0; i < 3; i++) {
            Home home = homes.get(i == 0 ? 1 : 0);
            String name = "job" + i;
            command(home, world.random.nextLong(FAULTY_TIME / 2), queue -> home.submit(queue, name));
        }
        if (world.oneIn(3)) {
            world.after(world.random.nextLong(FAULTY_TIME), host::stepClock);
        }
        Runnable visit = world.random.nextBoolean() ? host::removeBoard : () -> Colleagues.runOlderStoker(host);
        for (int visits = world.random.nextInt(10); visits > 0; visits--) {
            world.after(world.random.nextLong(FAULTY_TIME), visit);
        }
        Home first = homes.getFirst();
        command(first, world.random.nextLong(FAULTY_TIME), first::settle);
        if (world.oneIn(3)) {
            command(first, world.random.nextLong(FAULTY_TIME), first::cancel);
        }
        if (world.oneIn(2)) {
            long at = world.random.nextLong(FAULTY_TIME / 3, FAULTY_TIME);
            command(first, at, queue -> first.pause(queue, true));
            command(first, at + world.random.nextLong(5000), queue -> first.pause(queue, false));
            // Either command may be killed, or frozen until the other has ended.
            command(first, 4 * FAULTY_TIME, queue -> first.pause(queue, false));
        }
    }

    @Override
    public void strike() {
        host.strike();
    }

    @Override
    public boolean isAtRest() {
        return commands == 0
                && host.processes.values().stream().allMatch(process -> process.name.equals("agent"))
                && homes.stream()
                        .allMatch(home -> home.observer.jobs().unfinished().isEmpty());
    }

    private void command(Home home, long delay, Consumer<Queue> body) {
        commands++;
        world.after(delay, () -> home.start("command", body).onDeath = () -> commands--);
    }

    private final class Home {
        private final Path directory;
        private final Path journals;
        private final QueueFile file;
        private final Queue observer;
        private final List<SimJob> jobs = new ArrayList<>();

        /** Who is in a transaction. Others would wait inside SQLite, where the scheduler cannot reach them. */
        private @Nullable SimProcess writer;

        Home(String name, QueueFile file) {
            directory = host.directory.resolve(name);
            journals = Disk.privateDirectory(directory.resolve("journals"));
            this.file = file;
            observer = file.observer;
        }

        SimProcess start(String name, Consumer<Queue> body) {
            SimProcess process = new SimProcess(host, name);
            process.isLockedOut = () -> writer != null && writer != process && writer.isAlive();
            return process.running(() -> body.accept(file.connect(process)));
        }

        /** Whenever the agent dies, some time passes before somebody starts another. */
        void keepAgent(Predicate<Job> serves, BooleanSupplier done) {
            start("agent", queue -> Scenario.serve(source(queue, serves), directory, done)).onDeath = () ->
                    world.after(world.random.nextLong(1500), () -> {
                        if (!done.getAsBoolean()) {
                            keepAgent(serves, done);
                        }
                    });
        }

        void submit(Queue queue, String name) {
            Policy policy = Policy.DEFAULT
                    .with(JobSettings.PREEMPTIBLE, world.oneIn(3))
                    .with(JobSettings.PAUSABLE, world.oneIn(2))
                    .with(JobSettings.URGENT, world.oneIn(4));
            SimJob job = new SimJob(world, name, world.random.nextInt(1, 4), SHAPES, policy);
            job.dependent = !jobs.isEmpty() && world.oneIn(5);
            boolean foreground = world.oneIn(5);
            JobStore.Draft draft = new JobStore.Draft(
                    job.spec,
                    job.environment,
                    name,
                    job.tasks,
                    world.random.nextInt(3),
                    foreground,
                    job.dependent ? List.of(new JobStore.Dependency(world.pick(jobs).id, true)) : List.of());
            request(
                    queue,
                    () -> {
                        job.id = queue.jobs().create(draft, new InputSpool(() -> directory), host.wallClock());
                        queue.transitions().applyDependencies(job.id);
                        queue.transitions().conclude(job.id, host.wallClock());
                    },
                    () -> {
                        world.note(
                                "job accepted",
                                job + " with " + job.tasks + " tasks, " + job.spec.needs() + ", " + job.spec.policy());
                        job.store = index -> stored(job, index);
                        job.metrics = index -> observer.metrics().metrics(new TaskId(job.id, index));
                        jobs.add(job);
                        world.guarantees.accept(job);
                        if (foreground) {
                            keepAgent(
                                    each -> each.id() == job.id,
                                    () -> observer.jobs().get(job.id).isFinished());
                        }
                    });
        }

        void cancel(Queue queue) {
            if (!jobs.isEmpty()) {
                SimJob job = world.pick(jobs);
                request(
                        queue,
                        () -> {
                            queue.transitions().cancel(Transitions.Scope.of(job.id));
                            queue.transitions().conclude(job.id, host.wallClock());
                        },
                        () -> {
                            world.note("job cancelled", job);
                            job.cancelled = true;
                            jobs.forEach(world.guarantees::written);
                        });
            }
        }

        void pause(Queue queue, boolean paused) {
            request(
                    queue,
                    () -> jobs.forEach(job -> new PauseStore(queue).setJob(job.id, paused)),
                    () -> world.note(paused ? "jobs paused" : "jobs unpaused", jobs));
        }

        /** What {@code status} does for jobs that have no agent. */
        void settle(Queue queue) {
            Recovery.settle(source(queue, job -> true), journals);
        }

        private void request(Queue queue, Runnable steps, Runnable committed) {
            writer = world.self();
            QueueFile.dying(queue::request, () -> {
                steps.run();
                world.exposed("a request");
                return true;
            });
            writer = null;
            committed.run();
        }

        private SimJob.Stored stored(SimJob job, int index) {
            Job found = observer.jobs().find(job.id).orElse(null);
            if (found == null || found.tasks() != job.tasks) {
                throw new AssertionError("guarantee 1 is broken: " + job + " is stored as " + found);
            }
            return new SimJob.Stored(
                    observer.tasks().get(found, index).retryState(),
                    observer.tasks().attempts(found.task(index)));
        }

        private Source source(Queue queue, Predicate<Job> serves) {
            Source real = new EmbeddedSource(queue, serves, ByteLocks.open(directory.resolve("locks")));
            return new FaultySource(world, real, jobs, process -> writer = process).proxy();
        }
    }
}
