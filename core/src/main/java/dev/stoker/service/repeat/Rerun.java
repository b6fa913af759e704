package dev.stoker.service.repeat;

import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Origin;
import dev.stoker.model.Policy;
import dev.stoker.model.RunSettings;
import dev.stoker.model.Setting;
import dev.stoker.model.SettingValues;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import dev.stoker.model.Work;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.admission.Levers;
import dev.stoker.service.daemon.QueueOperations;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Notifier;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Amendment;
import dev.stoker.service.snapshot.Snapshots;
import dev.stoker.service.submit.Submission;
import dev.stoker.source.InputSpool;
import dev.stoker.source.queue.JobStore;
import dev.stoker.source.queue.Lineage;
import dev.stoker.source.queue.Queue;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;

/** Submits stored jobs again as new ones, from what was stored: all of them, or none. */
public final class Rerun {
    private final Workspace workspace;
    private final Lineage lineage;
    private final List<Copy> copies = new ArrayList<>();
    /** For a job that is not repeated because a rerun of it is: that rerun. */
    private final Map<Long, Long> successors = new HashMap<>();

    /** A new job and the one that it repeats. */
    public record Repeated(Job job, Job original) {}

    private record Copy(Job original, JobStore.Draft draft, Admission admission) {}

    private Rerun(Workspace workspace) {
        this.workspace = workspace;
        lineage = new Lineage(workspace.queue());
    }

    /** The settings that a rerun can have otherwise than its original. */
    public static List<Setting<?>> settings() {
        return Stream.concat(JobSettings.changeable().stream(), Stream.of(JobSettings.NAME, JobSettings.PRIORITY))
                .toList();
    }

    /**
     * Returns the new jobs, each after those that it waits for.
     *
     * @param changes are for the named job alone
     * @param downstream whether the jobs that come after it, however indirectly, are repeated too
     */
    public static List<Repeated> of(Workspace workspace, Job job, Amendment changes, boolean downstream) {
        if (job.isShared()) {
            return List.of(new Repeated(DirectoryRerun.start(new StoredJob(workspace, job), changes), job));
        }
        Rerun rerun = new Rerun(workspace);
        workspace.board();
        List<Repeated> repeated;
        try {
            for (Job each : downstream ? rerun.withFollowers(job) : List.of(job)) {
                rerun.prepare(each, each.id() == job.id() ? changes : Amendment.NONE);
            }
            repeated = workspace.queue().request(rerun::store);
        } catch (UsageException e) {
            rerun.copies.forEach(copy ->
                    Snapshots.discard(workspace.home(), copy.draft.spec().origin()));
            throw e;
        }
        for (int i = 0; i < repeated.size(); i++) {
            rerun.start(repeated.get(i), rerun.copies.get(i).admission);
        }
        Notifier.runDue(workspace);
        return repeated;
    }

    /** Without those on jobs that have been removed. */
    static List<JobStore.Dependency> remainingDependencies(StoredJob stored, Consumer<String> caveats) {
        JobStore jobs = stored.workspace.jobs();
        List<JobStore.Dependency> remaining = new ArrayList<>();
        for (JobStore.Dependency dependency : jobs.dependencies(stored.job.id())) {
            if (jobs.find(dependency.parent()).isPresent()) {
                remaining.add(dependency);
            } else {
                caveats.accept("job " + stored.job.id() + " came after job " + dependency.parent()
                        + ", which has been removed and is not waited for");
            }
        }
        return remaining;
    }

    static String name(Job job, SettingValues changes) {
        Submission.checkName(changes.get(JobSettings.NAME));
        return changes.has(JobSettings.NAME)
                ? changes.get(JobSettings.NAME)
                : job.spec().name();
    }

    private List<Job> withFollowers(Job first) {
        Set<Long> found = new TreeSet<>(Set.of(first.id()));
        Deque<Long> pending = new ArrayDeque<>(found);
        while (!pending.isEmpty()) {
            workspace.jobs().dependents(pending.removeFirst()).stream()
                    .filter(found::add)
                    .forEach(pending::add);
        }
        // A stage that was rerun by itself follows twice, and two copies would write the same files.
        for (long job : found) {
            lineage.original(job)
                    .filter(original -> original != first.id() && found.contains(original))
                    .ifPresent(original -> {
                        long earlier = standIn(original);
                        if (earlier != job
                                && workspace.jobs().get(earlier).tasks()
                                        <= workspace.jobs().get(job).tasks()) {
                            successors.put(earlier, job);
                        }
                    });
        }
        successors
                .keySet()
                .forEach(job -> workspace.note(
                        "job " + job + " is left out, because job " + standIn(job) + " is a later run of it"));
        found.removeAll(successors.keySet());
        return parentsFirst(found).stream().map(workspace.jobs()::get).toList();
    }

    /** With {@code --resume}, a job can come to wait for one with a higher id. */
    private List<Long> parentsFirst(Set<Long> jobs) {
        Set<Long> left = new TreeSet<>(jobs);
        List<Long> ordered = new ArrayList<>();
        while (!left.isEmpty()) {
            long next = left.stream()
                    .filter(job -> parents(job).map(this::standIn).noneMatch(left::contains))
                    .findFirst()
                    .orElseThrow(() ->
                            new UsageException("the jobs " + left + " wait for each other; rerun them one by one"));
            left.remove(next);
            ordered.add(next);
        }
        return ordered;
    }

    private Stream<Long> parents(long job) {
        return Stream.concat(
                workspace.jobs().dependencies(job).stream().map(JobStore.Dependency::parent),
                Stream.ofNullable(workspace.jobs().get(job).spec().work().leader()));
    }

    private long standIn(long job) {
        Long later = successors.get(job);
        return later == null ? job : standIn(later);
    }

    private void prepare(Job job, Amendment changes) {
        StoredJob stored = new StoredJob(workspace, job);
        stored.requireRepeatable();
        String name = name(job, changes.given());
        // No environment: the submitter's CUDA_VISIBLE_DEVICES is already in the job's devices.
        Admission admission = Admission.forQueue(
                workspace, changes.applyTo(stored.terms()), AgentSettings.stored(workspace.localQueue()), Map.of());
        Origin origin = stored.originNow();
        Consumer<String> warn = caveat -> workspace.note("warning: " + caveat);
        stored.differences(origin).forEach(warn);
        if (!job.isFinished()) {
            warn.accept("job " + job.id() + " has not ended, and goes on; `stoker cancel " + job.id() + "` ends it");
        }
        List<JobStore.Dependency> after = remainingDependencies(stored, warn);
        Map<String, String> environment = workspace.jobs().environment(job.id());
        JobSpec old = job.spec();
        RunSettings terms = admission.terms();
        JobSpec spec = new JobSpec(
                name,
                old.title(),
                old.work(),
                old.origin().isSnapshot() ? Snapshots.freeze(workspace, origin) : origin,
                terms.devices(),
                terms.needs(),
                terms.policy());
        int priority = changes.priority(job);
        copies.add(new Copy(
                job,
                new JobStore.Draft(spec, environment, lineage.digest(job.id()), job.tasks(), priority, false, after),
                admission));
    }

    private List<Repeated> store() {
        Queue queue = workspace.queue();
        long now = System.currentTimeMillis();
        Map<Long, Long> newIds = new HashMap<>();
        List<Repeated> repeated = new ArrayList<>();
        for (Copy copy : copies) {
            // It refuses a job that has been removed meanwhile, whose lines are gone.
            Job current = queue.jobs().get(copy.original.id());
            long original = current.id();
            if (current.spec().work().addedFrom() != null && current.tasks() != copy.original.tasks()) {
                throw new UsageException("job " + original + " has just got more tasks; repeat this command");
            }
            JobStore.Draft draft = relinked(copy.draft, parent -> newIds.getOrDefault(standIn(parent), parent));
            long id;
            try (InputSpool none = new InputSpool(workspace.home()::directory)) {
                id = queue.jobs().create(draft, none, now);
            }
            if (draft.spec().work().leader() == null) {
                lineage.copyInputs(original, id);
            }
            lineage.setOriginal(id, original);
            queue.jobs().endStream(id);
            queue.transitions().applyDependencies(id);
            queue.transitions().conclude(id, now);
            newIds.put(original, id);
            repeated.add(new Repeated(queue.jobs().get(id), copy.original));
        }
        return repeated;
    }

    /** The draft with other parents. A job of {@code --after-each} takes its leader's points as they are now. */
    private JobStore.Draft relinked(JobStore.Draft draft, LongUnaryOperator newParent) {
        JobSpec spec = draft.spec();
        Work work = spec.work();
        String digest = draft.digest();
        int tasks = draft.tasks();
        if (work.leader() != null && work.template() != null) {
            Job leader = workspace.jobs().get(newParent.applyAsLong(work.leader()));
            spec = spec.withWork(
                    leader.spec().work().withTemplate(work.template()).withLeader(leader.id()));
            tasks = leader.tasks();
            // For --resume, the followers of another job are other tasks.
            digest = leader.id() == work.leader() ? digest : Text.digest(Text.encode(digest + " " + leader.id()));
        }
        return new JobStore.Draft(
                spec,
                draft.environment(),
                digest,
                tasks,
                draft.priority(),
                false,
                draft.after().stream()
                        .map(dependency -> dependency.on(newParent.applyAsLong(dependency.parent())))
                        .toList());
    }

    private void start(Repeated repeated, Admission admission) {
        Job job = repeated.job;
        Origin origin = job.spec().origin();
        workspace.note("job " + job.id() + " repeats job " + repeated.original.id()
                + (origin.isSnapshot() ? " in a new snapshot, where new files land: " + origin.runDirectory() : ""));
        workspace
                .queue()
                .transitions()
                .failedParent(job.id())
                .ifPresent(parent -> workspace.note("job " + job.id() + " is skipped, because job " + parent
                        + " did not succeed; `stoker rerun " + parent + " --downstream` repeats both"));
        Long leader = job.spec().work().leader();
        int skipped = leader == null ? 0 : workspace.jobs().counts(job.id()).of(TaskState.SKIPPED);
        if (skipped > 0) {
            workspace.note("job " + job.id() + " skips " + Text.count(skipped, "task") + " for now; `stoker why "
                    + job.id() + "` says what did not succeed");
        }
        if (admission.terms().policy().has(Policy.Trait.CPU_STANDS_IN)) {
            workspace.note("job " + job.id() + " will run on " + admission.describe());
        }
        Levers.tell(workspace, job, admission);
        QueueOperations.of(workspace).ensureAgent(job);
    }
}
