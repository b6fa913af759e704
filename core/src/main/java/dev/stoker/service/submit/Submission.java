package dev.stoker.service.submit;

import dev.stoker.device.DriverException;
import dev.stoker.input.CommandReader;
import dev.stoker.model.Command;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.MetricSettings;
import dev.stoker.model.Origin;
import dev.stoker.model.Placeholders;
import dev.stoker.model.Policy;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Setting;
import dev.stoker.model.Shell;
import dev.stoker.model.StokerException;
import dev.stoker.model.UsageException;
import dev.stoker.os.Handover;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.process.TaskConditions;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.admission.Levers;
import dev.stoker.service.daemon.AgentControl;
import dev.stoker.service.daemon.QueueOperations;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Downstream;
import dev.stoker.service.job.Inspector;
import dev.stoker.service.job.Selection;
import dev.stoker.service.snapshot.OriginReader;
import dev.stoker.service.snapshot.Snapshots;
import dev.stoker.source.queue.JobStore;
import dev.stoker.source.queue.Queue;
import dev.stoker.source.queue.Transitions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A job that has been checked and stored. */
public final class Submission implements AutoCloseable {
    private final Workspace workspace;
    private final JobRequest request;
    private final boolean foreground;
    private final Admission admission;
    private @Nullable Resumption resumption;
    private @Nullable CommandReader stream;
    private long job;

    /** Who serves the job. Unless it goes to the background, the caller adds the lines of a pipe as they arrive. */
    public enum Mode {
        /** Any agent, while this process leaves. */
        BACKGROUND,
        /** Any agent, while this process follows it. */
        FOLLOWED,
        /** This process alone, which has the job's lock before anyone can see the job. */
        FOREGROUND
    }

    private Submission(Workspace workspace, JobRequest request, boolean foreground) {
        this.workspace = workspace;
        this.request = request;
        this.foreground = foreground;
        AgentSettings agent = foreground ? AgentSettings.DEFAULT : AgentSettings.stored(workspace.localQueue());
        admission = Admission.forQueue(workspace, request.terms(), agent, workspace.environment());
    }

    /** Stores a job for the background agent, and starts that agent if none runs. */
    public static Job submit(Workspace workspace, JobRequest request) {
        try (Submission submission = store(workspace, request, Mode.BACKGROUND)) {
            if (submission.admission.terms().policy().has(Policy.Trait.CPU_STANDS_IN)) {
                workspace.note("the job will run on " + submission.admission.describe());
            }
            // A Java program chooses its GPUs among those of the mask anyway.
            if (request.terms().devices().isAny() && (!Self.isEmbedded() || Self.hasCaller())) {
                submission.admission.narrowingMask(workspace.environment()).ifPresent(workspace::note);
            }
            Job job = submission.job();
            Levers.tell(workspace, job, submission.admission);
            QueueOperations.of(workspace).ensureAgent(job);
            Notifier.runDue(workspace);
            return job;
        } catch (UsageException | DriverException refusal) {
            // The agent may have stored it unheard, and changed what is checked here, such as which job is the last.
            Job job = Receipts.stored(workspace).orElseThrow(() -> refusal);
            QueueOperations.of(workspace).ensureAgent(job);
            return job;
        }
    }

    /** Stores all of the job or none of it. */
    public static Submission store(Workspace workspace, JobRequest request, Mode mode) {
        checkName(request.name());
        // Both change things before the job is stored.
        Handover.declineIf(() -> request.resume() || request.get(JobSettings.SNAPSHOT));
        Submission submission = new Submission(workspace, request, mode == Mode.FOREGROUND);
        workspace.board();
        try (LoadedWork loaded = LoadedWork.load(
                workspace, request, mode == Mode.BACKGROUND ? LoadedWork.Pipe.READ_WHOLE : LoadedWork.Pipe.STREAMED)) {
            submission.stream = loaded.stream();
            JobStore.Draft draft = submission.draft(loaded);
            if (mode != Mode.FOREGROUND && !workspace.isLab()) {
                // Before the job is stored, or the old agent would start its first tasks.
                new AgentControl(workspace)
                        .replaceIfConfined(draft.spec().origin().conditions());
            }
            submission.writeOrDiscard(loaded, draft);
            return submission;
        } catch (RuntimeException e) {
            submission.close();
            throw e;
        }
    }

    /** Refuses a program that cannot be started. */
    public static Path findProgram(String name, Map<String, String> environment) {
        return OsPaths.program(name, environment, OsPaths.of(".")).orElseThrow(() -> {
            String cause;
            if (!name.isEmpty() && Files.isRegularFile(OsPaths.of(name))) {
                cause = Files.isExecutable(OsPaths.of(name))
                        ? "it is not on the PATH; write ./" + name
                        : "it is not executable; use chmod +x, or name its interpreter first";
            } else {
                cause = (name.contains("/") ? "there is no such file" : "no such program is on the PATH")
                        + (name.contains(" ") || environment.containsKey("BASH_FUNC_" + name + "%%")
                                ? "; for a shell line, use -c"
                                : "");
            }
            return new UsageException("cannot run " + Shell.quote(name) + ": " + cause);
        });
    }

    public Job job() {
        return workspace.jobs().get(job);
    }

    public Admission admission() {
        return admission;
    }

    @Nullable
    CommandReader stream() {
        return stream;
    }

    /** Matches new tasks with earlier ones, if the job resumes. Call it inside a transaction. */
    void inherit(Queue queue) {
        if (resumption != null) {
            resumption.inherit(queue, queue.jobs().get(job));
        }
    }

    @Override
    public void close() {
        if (resumption != null) {
            resumption.close();
        }
    }

    private JobStore.Draft draft(LoadedWork loaded) {
        List<JobStore.Dependency> after = Stream.concat(
                        dependencies(JobSettings.AFTER), dependencies(JobSettings.AFTER_ANY))
                .toList();
        if (loaded.firstCommand().orElse(null) instanceof Command.Argv argv) {
            String program = argv.arguments().getFirst();
            // The job that this one waits for may be what builds it, a set-up may change the PATH or the directory,
            // and an image has its own programs.
            boolean mayAppear = ((!after.isEmpty() || loaded.work().leader() != null) && program.contains("/"))
                    || !request.terms().policy().get(JobSettings.SETUP).isEmpty()
                    || !request.terms().policy().get(JobSettings.IMAGE).isEmpty();
            if (!mayAppear
                    && !workspace.isLab()
                    && Collections.disjoint(Placeholders.namesIn(program), Placeholders.BUILT_IN)) {
                findProgram(program, workspace.environment());
            }
        }
        // For a call from a Java program, asking git would cost as much as the task.
        Origin origin = Self.isEmbedded() && !Self.hasCaller() && foreground
                ? new Origin(Self.directory(), Self.directory(), Self.umask(), "", false, "")
                : OriginReader.of(Self.directory(), Self.umask(), loaded.firstCommand(), workspace.environment());
        if (request.get(JobSettings.SNAPSHOT)) {
            origin = Snapshots.freeze(workspace, origin);
        }
        RunSettings terms = admission.terms();
        JobSpec spec = new JobSpec(
                request.name(),
                loaded.title(),
                loaded.work(),
                origin.under(TaskConditions.own()),
                terms.devices(),
                terms.needs(),
                terms.policy());
        return new JobStore.Draft(
                spec,
                workspace.environment(),
                loaded.digest(),
                loaded.tasks(),
                request.get(JobSettings.PRIORITY),
                foreground,
                after);
    }

    private Stream<JobStore.Dependency> dependencies(Setting<List<String>> flag) {
        Inspector inspector = new Inspector(workspace);
        return request.get(flag).stream()
                .map(reference -> Selection.of(inspector, reference))
                .map(named -> new JobStore.Dependency(
                        named.handle().inQueue(flag.flag()).job().id(),
                        flag.equals(JobSettings.AFTER),
                        named.span().orElse(null)));
    }

    /** A job that is refused leaves no snapshot behind. */
    private void writeOrDiscard(LoadedWork loaded, JobStore.Draft draft) {
        Origin origin = draft.spec().origin();
        try {
            write(loaded, draft);
        } catch (UsageException e) {
            Snapshots.discard(workspace.home(), origin);
            throw e;
        }
        if (request.get(JobSettings.SNAPSHOT)) {
            workspace.note("the job runs in a snapshot, where new files land: " + origin.runDirectory());
        }
    }

    private void write(LoadedWork loaded, JobStore.Draft draft) {
        Queue queue = workspace.queue();
        Job same = request.resume() ? prepareResumption(draft) : null;
        Downstream downstream = new Downstream(workspace, same == null ? List.of() : List.of(same.id()));
        queue.requestUnsynced(() -> {
            long now = System.currentTimeMillis();
            Long stored = Receipts.find(queue).orElse(null);
            if (stored != null) {
                job = stored;
                return queue.transitions().conclude(job, now);
            }
            job = same != null ? same.id() : queue.jobs().create(draft, loaded.spool(), now);
            Receipts.issue(queue, job);
            if (same != null) {
                queue.jobs().redraft(job, draft);
                queue.transitions().retry(Transitions.Scope.of(job));
                queue.transitions().unhold(Transitions.Scope.of(job));
                refuseCircle();
            } else if (foreground && !workspace.locks().tryLock(job)) {
                throw new StokerException(
                        "another process holds the lock of job " + job + "; is an older queue's agent still running?");
            }
            if (resumption != null
                    && loaded.work().leader()
                            != null) { // Tasks are matched by their parameters, which this gives them.
                queue.transitions().applyDependencies(job);
            }
            inherit(queue);
            queue.transitions().applyDependencies(job);
            return queue.transitions().conclude(job, now);
        });
        // A call that a Java program waits for does not outlive that program.
        if (!foreground || !Self.isEmbedded()) {
            queue.sync();
        }
        if (!foreground) {
            workspace.locks().unlock(job);
        }
        queue.transitions()
                .failedDependency(job)
                .ifPresent(failed ->
                        workspace.note("the job is skipped, because " + failed.describe() + " did not succeed"));
        downstream.wake();
        if (resumption != null) {
            List<Job> earlier = new ArrayList<>(
                    resumption.lenders().stream().map(queue.jobs()::get).toList());
            earlier.addAll(Stream.ofNullable(same).toList());
            earlier.stream()
                    .filter(lender -> !lender.spec()
                            .origin()
                            .codeDigest()
                            .equals(draft.spec().origin().codeDigest()))
                    .findFirst()
                    .ifPresent(lender -> workspace.note("warning: the code has changed since job " + lender.id()
                            + " ran; the tasks that succeeded then are not run again"));
            earlier.stream()
                    .flatMap(lender -> MetricSettings.mismatch(
                            lender.spec().policy(),
                            queue.jobs().counts(lender.id()),
                            draft.spec().policy())
                            .map(phrase -> "warning: job " + lender.id() + " " + phrase)
                            .stream())
                    .findFirst()
                    .ifPresent(workspace::note);
        }
    }

    /** Returns the job with these very tasks, which is taken up again under its own id, if there is one. */
    private @Nullable Job prepareResumption(JobStore.Draft draft) {
        QueueOperations.of(workspace).settle();
        Job same = draft.isStream()
                ? null
                : workspace
                        .jobs()
                        .latestWithDigest(draft.spec().origin().directory(), draft.digest())
                        .orElse(null);
        boolean agentHasIt = same != null && !same.isFinished() && !same.foreground();
        // In a lab any number of agents serve a job, so one more may always join.
        if (same != null && !workspace.isLab() && (agentHasIt || !Resumption.takeOver(same, workspace.locks()))) {
            throw Resumption.stillGoing(same.id());
        }
        resumption = new Resumption(workspace, draft.spec().work(), same == null ? 0 : same.id());
        return same;
    }

    private void refuseCircle() {
        Deque<Long> ancestors = new ArrayDeque<>(workspace.jobs().upstream(job));
        Set<Long> seen = new HashSet<>();
        while (!ancestors.isEmpty()) {
            long ancestor = ancestors.removeFirst();
            if (ancestor == job) {
                throw new UsageException("job " + job + ", which this resumes, would wait for itself; change --after");
            }
            if (seen.add(ancestor)) {
                ancestors.addAll(workspace.jobs().upstream(ancestor));
            }
        }
    }

    public static void checkName(String name) {
        if (name.equals("last") || name.matches("\\d+(\\.\\d+)?")) {
            throw new UsageException("--name " + name + " would be mistaken for another job or task; choose another");
        }
    }
}
