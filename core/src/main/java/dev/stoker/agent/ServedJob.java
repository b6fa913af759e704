package dev.stoker.agent;

import dev.stoker.code.CodeWatch;
import dev.stoker.container.ImageWatch;
import dev.stoker.model.Attempt;
import dev.stoker.model.Job;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Needs;
import dev.stoker.model.Policy;
import dev.stoker.model.TaskId;
import dev.stoker.os.Moment;
import dev.stoker.plan.DeviceHealth;
import dev.stoker.plan.Headroom;
import dev.stoker.plan.WaitReason;
import dev.stoker.source.Source;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A job while an agent serves it. */
final class ServedJob {
    private static final int BATCH = 128;

    private final Source source;
    private final DeviceHealth health = new DeviceHealth();
    private final Deque<Source.Candidate> ready = new ArrayDeque<>();
    private final JobPacking packing = new JobPacking();
    private final CodeWatch code = new CodeWatch(Moment::now);
    private final Set<Long> measuredRetries = new HashSet<>();
    private final ImageWatch image = new ImageWatch();
    private final Pruner pruner;
    private Job job;
    private @Nullable Map<String, String> environment;
    private @Nullable List<String> deviceKeys;
    private Optional<WaitReason> reason = Optional.empty();
    private boolean paused;
    private boolean explained;
    private boolean mpsNoticeTaken;
    private boolean missingNoticeTaken;
    private boolean dormancyTaken;
    private boolean stale = true;
    private boolean mayHaveMore;
    private boolean expectsMore;
    private long nextAt;
    private long since;
    private long learnedVram;
    private int running;
    private int mostRunning;
    private int alike;

    ServedJob(Source source, Job job) {
        this.source = source;
        this.job = job;
        pruner = new Pruner(source);
        since = job.createdAt();
        learnedVram = job.learnedVram();
    }

    Job job() {
        return job;
    }

    Policy policy() {
        return job.spec().policy();
    }

    boolean isUrgent() {
        return policy().has(JobSettings.URGENT);
    }

    DeviceHealth health() {
        return health;
    }

    JobPacking packing() {
        return packing;
    }

    CodeWatch code() {
        return code;
    }

    ImageWatch image() {
        return image;
    }

    Pruner pruner() {
        return pruner;
    }

    /** True the first time, so that a metric that does not appear is told of once. */
    boolean takeMissingNotice() {
        boolean first = !missingNoticeTaken;
        missingNoticeTaken = true;
        return first;
    }

    long learnedVram() {
        return learnedVram;
    }

    /** Whether the attempt is known to be no rerun of a task that must have its devices to itself. */
    boolean mayShare(Attempt attempt) {
        return attempt.number() == 1 || measuredRetries.contains(attempt.id());
    }

    int running() {
        return running;
    }

    long since() {
        return since;
    }

    long nextAt() {
        return nextAt;
    }

    void update(Job latest) {
        if (!Objects.equals(latest.spec(), job.spec())) {
            environment = null;
        }
        job = latest;
        deviceKeys = null;
        stale = true;
    }

    /** Whether a user has paused the whole job, so that it starts nothing. */
    boolean isPaused() {
        return paused;
    }

    void setPaused(boolean value) {
        paused = value;
    }

    /** The source may have tasks that are not in hand. */
    void invalidate() {
        stale = true;
    }

    /** For {@link Roster#countRunning} alone, since the roster sorts by what this changes. */
    void countRunning(int change, long now) {
        running += change;
        mostRunning = Math.max(mostRunning, running);
        since = now;
    }

    Map<String, String> environment() {
        if (environment == null) {
            // For all its tasks and not by booking, because a keeper passes one environment to task after task.
            Needs needs = job.spec().needs();
            environment = needs.packs() && needs.deviceCount() > 0
                    ? TaskEnvironment.forSharing(source.environment(job))
                    : source.environment(job);
        }
        return environment;
    }

    List<String> deviceKeys(Supplier<List<String>> resolver) {
        if (deviceKeys == null) {
            deviceKeys = resolver.get();
        }
        return deviceKeys;
    }

    int deviceCount() {
        return deviceKeys == null ? 0 : deviceKeys.size();
    }

    /** How many tasks with the needs of the first are ready. */
    int refill(long now) {
        // A keeper that gets no task is ended, so there must be one in hand for each that has come free.
        boolean low = ready.size() < Math.max(BATCH / 4, mostRunning - running);
        if (stale || (nextAt != 0 && nextAt <= now) || (mayHaveMore && low)) {
            int wanted = Math.max(BATCH, 2 * mostRunning);
            Source.Backlog backlog = source.backlog(job, wanted, now);
            ready.clear();
            ready.addAll(backlog.ready());
            nextAt = backlog.nextAt();
            expectsMore = backlog.expectsMore();
            mayHaveMore = ready.size() == wanted;
            stale = false;
            dormancyTaken = false;
        }
        alike = 0;
        for (Source.Candidate candidate : ready) {
            if (candidate.alone() != ready.getFirst().alone()) {
                break;
            }
            alike++;
        }
        return alike;
    }

    /** Claims the first task in hand that is still to be had, among those with the same needs. */
    @Nullable
    Attempt claimNext(Attempt.Location location, long now) {
        while (alike > 0) {
            alike--;
            Source.Candidate candidate = source.choose(job, ready.removeFirst(), now);
            if (candidate == null) {
                break;
            }
            TaskId task = job.task(candidate.index());
            long id = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
            Attempt attempt = new Attempt(
                    id, task, candidate.number(), now, location, source.log(task, candidate.number()), null, null);
            if (source.claim(attempt)) {
                if (job.spec().needs().learnsVram()
                        && learnedVram == 0
                        && candidate.number() > 1
                        && !candidate.alone()) {
                    measuredRetries.add(id);
                }
                return attempt;
            }
        }
        stale = true;
        return null;
    }

    boolean hasReady() {
        return stale || mayHaveMore || !ready.isEmpty();
    }

    /** Whether nothing will come of the job until a user acts, as when it is held. */
    boolean isDormant() {
        return running == 0 && !hasReady() && !expectsMore;
    }

    /** True once after each look at the source that found nothing to run. */
    boolean takeDormancy() {
        boolean unchecked = isDormant() && !dormancyTaken;
        dormancyTaken |= unchecked;
        return unchecked;
    }

    /** True the first time, so that the reason to run without MPS is told once. */
    boolean takeMpsNotice() {
        boolean first = !mpsNoticeTaken;
        mpsNoticeTaken = true;
        return first;
    }

    /** The needs of the next task, with the memory that its siblings have taught. */
    Needs nextNeeds() {
        Needs needs = job.spec().needs();
        if (ready.getFirst().alone() || (needs.learnsVram() && learnedVram == 0)) {
            return needs.alone();
        }
        return needs.learnsVram() ? needs.withVram(Headroom.with(learnedVram)) : needs;
    }

    void learn(long bytes) {
        if (job.spec().needs().learnsVram() && bytes > learnedVram) {
            learnedVram = bytes;
            source.learnVram(job, bytes);
        }
    }

    /** Stores a new reason to wait, and says whether it was new. */
    boolean explain(@Nullable WaitReason latest) {
        if (explained && reason.equals(Optional.ofNullable(latest))) {
            return false;
        }
        source.explain(job, latest == null ? "" : latest.describe());
        reason = Optional.ofNullable(latest);
        explained = true;
        return true;
    }
}
