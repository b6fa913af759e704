package dev.stoker.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Attempt;
import dev.stoker.model.Axis;
import dev.stoker.model.Booking;
import dev.stoker.model.Command;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Outcome;
import dev.stoker.model.Setting;
import dev.stoker.model.SettingValues;
import dev.stoker.model.Task;
import dev.stoker.model.TaskState;
import dev.stoker.model.Usage;
import dev.stoker.service.daemon.AgentControl;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Amendment;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.Retry;
import dev.stoker.service.job.Selection;
import dev.stoker.service.submit.Extension;
import dev.stoker.service.submit.JobRequest;
import dev.stoker.service.submit.Submission;
import dev.stoker.service.submit.WorkRequest;
import dev.stoker.source.Source;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A queue whose agent is drained, so that the test can play the agent's part. */
public abstract class SteeringFixture extends WorkspaceFixture {
    public Workspace workspace;
    public Source source;
    private long attempts;

    @BeforeEach
    void open() {
        workspace = workspace();
        new AgentControl(workspace).drain();
        source = workspace.source(_ -> true);
    }

    @AfterEach
    void close() {
        workspace.close();
    }

    public static WorkRequest.Sweep grid(String... axes) {
        return WorkRequest.Sweep.over(Stream.of(axes).map(Axis::parse).toList());
    }

    public long submit(WorkRequest work, SettingValues given) {
        try (Submission submission = Submission.store(
                workspace, new JobRequest(work, ON_CPU.with(given), given), Submission.Mode.BACKGROUND)) {
            return submission.job().id();
        }
    }

    public long sweep(String line, String... axes) {
        return submit(WorkRequest.of(new Command.Line(line), grid(axes)), SettingValues.NONE);
    }

    public <T> long submit(String line, Setting<T> setting, T value) {
        return submit(
                WorkRequest.of(new Command.Line(line), WorkRequest.Sweep.NONE),
                SettingValues.NONE.with(setting, value));
    }

    public Selection select(Object reference) {
        return Selection.of(new Inspector(workspace), reference.toString());
    }

    public Extension.Added add(long job, WorkRequest work, int samples) {
        return new Extension(
                        workspace, select(job).handle(), new Extension.Request(work, samples, false, List.of("words")))
                .store();
    }

    public Extension.Added add(long job, String... axes) {
        return add(job, WorkRequest.lines("", grid(axes)), 0);
    }

    public int retry(Selection selection) {
        return Retry.of(List.of(selection), Amendment.NONE, false).counts().getFirst();
    }

    public List<Task> tasks(long job) {
        List<Task> found = new ArrayList<>();
        select(job).visit(EnumSet.allOf(TaskState.class), found::add);
        return found;
    }

    public String states(long job) {
        return String.join(
                " ", tasks(job).stream().map(task -> task.state().label()).toList());
    }

    public List<String> commands(long job) {
        return tasks(job).stream().map(task -> task.command().shellLine()).toList();
    }

    /** The tasks that an agent would be offered. */
    public List<Integer> ready(long job) {
        return source.backlog(workspace.jobs().get(job), 1000, System.currentTimeMillis()).ready().stream()
                .map(Source.Candidate::index)
                .sorted()
                .toList();
    }

    public Attempt start(long job, int index) {
        Task task = select(job).handle().task(index);
        Attempt.Location location = new Attempt.Location(
                "host",
                new Booking(List.of(), 0, 0, List.of(), 0),
                List.of(),
                0,
                new KeeperId("boot", 1, 1, ++attempts),
                "");
        Attempt attempt = new Attempt(
                attempts,
                task.id(),
                task.attempts() + 1,
                System.currentTimeMillis(),
                location,
                source.log(task.id(), task.attempts() + 1),
                null,
                null);
        assertThat(source.claim(attempt)).isTrue();
        return attempt;
    }

    public void finish(Attempt attempt, Outcome outcome) {
        Job job = workspace.jobs().get(attempt.task().job());
        source.atomically(() -> {
            source.finish(job, attempt, new Ending(outcome, System.currentTimeMillis(), Usage.UNKNOWN));
            return source.conclude(job, 1);
        });
    }

    public void run(long job, int index, int exitCode) {
        finish(start(job, index), new Outcome.Exited(exitCode));
    }
}
