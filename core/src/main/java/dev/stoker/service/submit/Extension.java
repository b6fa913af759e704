package dev.stoker.service.submit;

import dev.stoker.model.Command;
import dev.stoker.model.Inputs;
import dev.stoker.model.Job;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Limits;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.model.Work;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.job.QueueJob;
import dev.stoker.source.InputSpool;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** More tasks for a job that goes on or has ended, read and checked but not yet stored. */
public final class Extension {
    private final Workspace workspace;
    private final Request request;
    private final long id;
    private final List<Map<String, String>> parts;

    /**
     * What to add.
     *
     * @param work with neither a template nor a file, the job's own commands
     * @param samples how many more random points to draw, or 0
     * @param repeats whether tasks that the job has already are added again
     * @param words the arguments that would ask for it on the command line
     */
    public record Request(WorkRequest work, int samples, boolean repeats, List<String> words) {}

    /** The new tasks begin at index {@code first}. {@code known} were left out, because the job has them. */
    public record Added(int first, int tasks, int known) {}

    public Extension(Workspace workspace, JobHandle handle, Request request) {
        this.workspace = workspace;
        this.request = request;
        Job job = handle.inQueue("add").job();
        id = job.id();
        refuseUnfit(job);
        parts = request.samples > 0 ? List.of() : read(job);
    }

    /** Gives each new task's command, as a line of bash, to {@code printer} until it returns false. */
    public void dryRun(Predicate<String> printer) {
        Job job = workspace.jobs().get(id);
        List<String> records = find(job).records();
        for (int i = 0; i < records.size(); i++) {
            if (!printer.test(job.spec()
                    .work()
                    .addedPoint(records.get(i))
                    .command(job.task(job.tasks() + i))
                    .shellLine())) {
                return;
            }
        }
    }

    /** Stores all of the tasks or none. If another command adds some meanwhile, they are worked out again. */
    public Added store() {
        // The ending that this takes back may still be untold.
        Notifier.runDue(workspace);
        while (true) {
            Job job = workspace.jobs().get(id);
            NewPoints.Found found = find(job);
            if (job.tasks() + found.records().size() > Limits.TASKS) {
                throw Limits.tooManyTasks();
            }
            try (InputSpool spool = new InputSpool(workspace.home()::directory)) {
                found.records().forEach(record -> spool.add(Inputs.Kind.ADDED, record));
                if (found.records().isEmpty() || new QueueJob(workspace, job).add(spool, request.words)) {
                    return new Added(job.tasks(), found.records().size(), found.known());
                }
            }
        }
    }

    private NewPoints.Found find(Job job) {
        NewPoints points = points(job);
        List<Map<String, String>> wanted = request.samples > 0 ? points.samples(request.samples) : parts;
        if (wanted.size() < request.samples) {
            workspace.note("--samples " + request.samples + " is more than the " + Text.count(wanted.size(), "point")
                    + " left");
        }
        return points.cross(wanted, request.repeats);
    }

    private NewPoints points(Job job) {
        return new NewPoints(job.spec().work(), job.tasks(), workspace.jobs().inputs(id));
    }

    private boolean hasCommands() {
        return request.work.template() != null || !request.work.file().isEmpty();
    }

    private void refuseUnfit(Job job) {
        Work work = job.spec().work();
        if (work.leader() != null) {
            throw new UsageException("job " + id + " has a task for each of job " + work.leader()
                    + "'s; add to that job, and this one grows with it");
        }
        if (job.streaming()) {
            throw new UsageException("job " + id
                    + " is still reading commands from a pipe; write more there, or wait until that has ended");
        }
        if (request.samples > 0
                ? !request.work.equals(WorkRequest.NOTHING)
                : request.work.equals(WorkRequest.NOTHING)) {
            throw new UsageException("give values or commands to add, or else --samples alone");
        }
        if (request.samples > NewPoints.MOST) {
            throw NewPoints.tooMany();
        }
        if (hasCommands() && work.template() != null && !work.names().isEmpty()) {
            throw new UsageException("job " + id
                    + " is a sweep of one command; add values with -p, or submit the new command as a job of its own");
        }
    }

    private List<Map<String, String>> read(Job job) {
        JobSpec spec = job.spec();
        List<String> names = spec.work().names();
        // Any template that uses every parameter will do for reading values.
        WorkRequest work = hasCommands()
                ? request.work
                : WorkRequest.of(
                        new Command.Argv(
                                names.stream().map(name -> "{" + name + "}").toList()),
                        request.work.sweep());
        NewPoints points = points(job);
        List<Map<String, String>> found = new ArrayList<>();
        try (LoadedWork loaded = LoadedWork.loadAddition(
                workspace, JobRequest.of(work, new RunSettings(spec.devices(), spec.needs(), spec.policy())), job)) {
            if (loaded.tasks() > NewPoints.MOST) {
                throw NewPoints.tooMany();
            }
            Inputs inputs = loaded.spool().inputs();
            for (int index = 0; index < loaded.tasks(); index++) {
                Work.Point point = loaded.work().point(index, inputs);
                Map<String, String> part = new HashMap<>(point.params());
                if (hasCommands()) {
                    part.put(NewPoints.COMMAND, points.commandCell(point.template()));
                }
                found.add(part);
            }
        }
        return found;
    }
}
