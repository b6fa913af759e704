package dev.stoker.view;

import dev.stoker.json.Json;
import dev.stoker.model.Attempt;
import dev.stoker.model.Curve;
import dev.stoker.model.Ending;
import dev.stoker.model.Goal;
import dev.stoker.model.Incidents;
import dev.stoker.model.Job;
import dev.stoker.model.Origin;
import dev.stoker.model.Pause;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Usage;
import dev.stoker.service.job.DirectoryJob;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.JobFilter;
import dev.stoker.service.job.JobHandle;
import dev.stoker.service.job.JobStatus;
import dev.stoker.service.job.SearchOutcome;
import dev.stoker.service.job.Selection;
import dev.stoker.service.job.Target;
import dev.stoker.service.job.TimeLeft;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code stoker status} for programs. Fields may be added, and none may change. */
public final class StatusJson {
    private final Inspector inspector;
    private final Console console;
    private final Set<TaskState> states;
    private final JobFilter filter;

    public StatusJson(Inspector inspector, Console console, Set<TaskState> states, JobFilter filter) {
        this.filter = filter;
        this.inspector = inspector;
        this.console = console;
        this.states = states;
    }

    public void print(@Nullable Selection chosen) {
        inspector.settled();
        if (chosen == null) {
            List<Json> jobs = inspector.jobs(Integer.MAX_VALUE, states, filter).stream()
                    .map(StatusJson::job)
                    .toList();
            console.line(Json.forUsers(new Json().put("jobs", jobs)));
            return;
        }
        Target target = StatusView.target(chosen);
        JobStatus status = target.handle().status();
        printWithList(console, detail(status).put("best", best(status)), "tasks", list -> {
            if (target.index() != null) {
                list.add(single(target.handle(), target.task()));
            } else {
                Set<Long> silent = status.handle().silent();
                (chosen.isWhole() ? Selection.of(status.handle().whole()) : chosen)
                        .visit(states, task -> list.add(task(task, silent)));
            }
        });
    }

    /** Prints an object with one more field, a list too long to hold in memory. */
    static void printWithList(Console console, Json object, String field, Consumer<Sink<Json>> elements) {
        String head = Json.forUsers(object.put(field, List.of()));
        console.write(head.substring(0, head.length() - "]}".length()));
        AtomicBoolean first = new AtomicBoolean(true);
        elements.accept(element -> console.write((first.getAndSet(false) ? "" : ",") + Json.forUsers(element)));
        console.line("]}");
    }

    /** A number, or the directory of a shared job. */
    public static Object id(Job job) {
        return job.isShared() ? job.directory() : (Object) job.id();
    }

    /** A job as a list shows it. */
    public static Json job(JobStatus status) {
        Job job = status.job();
        Origin origin = job.spec().origin();
        Json counts = new Json();
        Stream.of(TaskState.values())
                .forEach(state -> counts.put(state.label(), status.counts().of(state)));
        return new Json()
                .put("id", id(job))
                .put("name", Phrases.orNull(job.spec().name()))
                .put("title", job.spec().title())
                .put("state", status.state().label())
                .put("paused", status.isPaused())
                .put("counts", counts)
                .put("priority", job.priority())
                .put("directory", origin.directory())
                .put("snapshot", origin.isSnapshot() ? origin.runDirectory() : null)
                .put("commit", Phrases.orNull(origin.commit()))
                .put("edited", origin.commit().isEmpty() ? null : Boolean.valueOf(origin.edited()))
                .put("submitted_at", Phrases.timestamp(job.createdAt()))
                .put("ended_at", Phrases.timestamp(job.finishedAt()))
                .put("waiting", status.counts().of(TaskState.QUEUED) > 0 ? status.whyWaiting() : null)
                .put("time_left", Phrases.seconds(TimeLeft.of(status).orElse(null)));
    }

    /** A job as it is shown alone, without its tasks. */
    public static Json detail(JobStatus status) {
        Json json = job(status);
        return status.handle()
                .machines(status.counts())
                .map(machines -> withMachines(json, machines))
                .orElse(json);
    }

    private static Json withMachines(Json job, DirectoryJob.Machines machines) {
        return job.put(
                        "allocations",
                        machines.allocations().stream()
                                .map(allocation -> new Json()
                                        .put("id", allocation.id())
                                        .put("state", allocation.state())
                                        .put("reason", Phrases.orNull(allocation.reason())))
                                .toList())
                .put(
                        "machines",
                        machines.all().stream()
                                .map(machine -> new Json()
                                        .put("host", machine.host())
                                        .put("pid", machine.pid())
                                        .put("alive", machine.alive())
                                        .put("heartbeat_age", Phrases.seconds(machine.age()))
                                        .put("tasks", machine.tasks()))
                                .toList());
    }

    /** A task that is asked for alone, whose log is brought to this machine. */
    public static Json single(JobHandle job, Task task) {
        Attempt latest = task.latest();
        return task(task, job.silent())
                .put("log", latest == null ? null : job.log(latest).path());
    }

    /** {@code silent} is from {@link JobHandle#silent}. */
    public static Json task(Task task, Set<Long> silent) {
        Attempt latest = task.latest();
        Ending ending = latest == null ? null : latest.ending();
        Incidents incidents = latest == null ? Incidents.NONE : latest.incidents();
        Pause pause = latest == null || ending != null ? Pause.NONE : latest.pause();
        Usage usage = ending == null ? Usage.UNKNOWN : ending.usage();
        return new Json()
                .put("id", task.id().toString())
                .put("state", task.state().label())
                .put("exit_code", latest == null ? null : latest.exitCode())
                .put("attempts", task.attempts())
                .put("gpus", latest == null ? List.of() : latest.location().gpus())
                .put("command", task.command().shellLine())
                .put("params", task.point().params())
                .put("host", latest == null ? null : latest.location().host())
                .put("silent", latest != null && silent.contains(latest.id()))
                .put("log", latest == null ? null : latest.log())
                .put("outcome", ending == null ? null : ending.outcome().describe())
                .put("started_at", latest == null ? null : Phrases.timestamp(latest.startedAt()))
                .put("ended_at", ending == null ? null : Phrases.timestamp(ending.at()))
                .put("peak_vram", usage.peakVram())
                .put("peak_mem", usage.peakMemory())
                .put("gpu_utilisation", usage.utilisation())
                .put("gpu_busy_sms", usage.busySms())
                .put(
                        "code",
                        latest == null ? null : Phrases.orNull(latest.location().code()))
                .put("killed", incidents.killed())
                .put("other_gpus", incidents.otherGpus())
                .put("pause", pause.phase().label())
                .put("pause_note", Phrases.orNull(pause.note()))
                .put(
                        "paused_time",
                        latest == null
                                ? null
                                : Phrases.seconds(latest.pause().total(latest.elapsed(System.currentTimeMillis()))));
    }

    private static @Nullable Json best(JobStatus status) {
        return Goal.of(status.job().spec().policy())
                .flatMap(_ -> new SearchOutcome(status).best())
                .map(best -> new Json()
                        .put("task", best.task().id().toString())
                        .put("metric", best.goal().metric())
                        .put(
                                "value",
                                Double.isFinite(best.value()) ? (Object) best.value() : Curve.format(best.value()))
                        .put("params", best.task().point().params())
                        .put("command", best.task().command().shellLine()))
                .orElse(null);
    }
}
