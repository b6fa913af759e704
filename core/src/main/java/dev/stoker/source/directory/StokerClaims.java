package dev.stoker.source.directory;

import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Curve;
import dev.stoker.model.Ending;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Outcome;
import dev.stoker.model.PauseRequests;
import dev.stoker.model.Policy;
import dev.stoker.model.Retries;
import dev.stoker.model.RetryState;
import dev.stoker.model.Score;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.model.Usage;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.source.Source;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One agent's claims in Stoker's own layout. */
public final class StokerClaims implements Claims {
    private final SharedDirectory directory;
    private final long lease;
    private final boolean failsFast;
    private final Ledger ledger;
    private final MetricFiles metricFiles;
    private final Staleness staleness;
    private final String agent = Long.toHexString(Marks.fresh());
    private final Map<Long, TaskRecord> claims = new HashMap<>();
    private final Map<Long, TaskRecord> unconfirmed = new HashMap<>();
    private final Map<String, Moment> delayedSince = new HashMap<>();
    private final Set<Path> prepared = new HashSet<>();
    private final BitSet missed = new BitSet();
    private long counter;
    private boolean left;
    private int frontier;
    private int mostHandBacks = Integer.MAX_VALUE;

    public StokerClaims(SharedDirectory directory, Manifest manifest, Policy policy) {
        this.directory = directory;
        lease = manifest.lease();
        failsFast = policy.has(JobSettings.FAIL_FAST);
        ledger = new Ledger(directory, manifest.tasks());
        metricFiles = new MetricFiles(directory, new Ledger(directory, manifest.tasks()));
        staleness = new Staleness(lease, Moment::now);
        ledger.readAll();
    }

    /** A task times out once it has been cut short by the end of more than this many allocations. */
    public StokerClaims boundingHandBacks(int most) {
        mostHandBacks = most;
        return this;
    }

    @Override
    public long lease() {
        return lease;
    }

    @Override
    public synchronized void renew() {
        String text = new Heartbeat(Machine.host(), Self.pid(), ++counter, left, 0).text();
        Path file = directory.machines().resolve(agent);
        // The file is made only once. If it is missing later, the mount may be lost, and the renewal must fail.
        if (counter == 1) {
            SharedFiles.folder(directory.machines());
        }
        if (!SharedFiles.exists(file)) {
            SharedFiles.create(file, text);
        } else {
            SharedFiles.overwrite(file, text);
        }
    }

    @Override
    public boolean poll(Set<Long> own) {
        boolean changed = ledger.readRequests();
        if (changed) {
            ledger.readFoldersOf(record -> true);
        }
        changed |= ledger.readDamaged();
        claims.keySet().retainAll(own);
        unconfirmed.keySet().retainAll(own);
        Map<String, Boolean> stale = new HashMap<>();
        for (Map.Entry<Integer, TaskRecord> entry : new TreeMap<>(ledger.open()).entrySet()) {
            int index = entry.getKey();
            TaskRecord record = entry.getValue();
            if (record.state() != TaskState.RUNNING || isRunHere(record)) {
                continue;
            }
            // A claim of this agent's that it does not run is from a turn that failed half way.
            boolean disowned = record.author().equals(agent);
            String watched = record.author().matches("\\p{XDigit}+") ? record.author() : index + "." + record.step();
            if (disowned || stale.computeIfAbsent(watched, this::isStale)) {
                Outcome outcome = disowned
                        ? new Outcome.NotStarted()
                        : new Outcome.Lost("its machine fell silent, and its lease lapsed");
                if (ledger.requests().stops(record.attempt())) {
                    outcome = TaskRecord.CANCELLED;
                }
                ledger.append(
                        index,
                        record.ended(
                                agent,
                                new Ending(outcome, SilentAttempts.endOf(directory, index, record), Usage.UNKNOWN),
                                Retries.NONE));
                changed = true;
            }
        }
        return changed;
    }

    @Override
    public List<Source.Candidate> free(int most) {
        List<Source.Candidate> untouched = ledger.requests().cancelled() ? List.of() : untouched(most);
        if (untouched.size() < most) {
            ledger.readFoldersOf(record -> !record.state().isSettled());
        }
        Stream<Source.Candidate> again = ledger.open().entrySet().stream()
                .filter(entry -> ledger.shown(entry.getValue().state()) == TaskState.QUEUED
                        && isDue(entry.getKey(), entry.getValue()))
                .map(entry -> new Source.Candidate(
                        entry.getKey(),
                        entry.getValue().attempts() + 1,
                        entry.getValue().retryState().alone()));
        return Stream.concat(again, untouched.stream()).limit(most).toList();
    }

    @Override
    public boolean claim(Attempt attempt) {
        int index = attempt.task().index();
        TaskRecord known = ledger.known(index);
        boolean free = !ledger.hasSucceeded(index)
                && ledger.shown(known.state()) == TaskState.QUEUED
                && known.attempts() + 1 == attempt.number();
        if (!free || wasTaken(index, known)) {
            return false;
        }
        if (!prepared.contains(directory.folder(index))) {
            directory.prepareFolder(index);
            prepared.add(directory.folder(index));
        }
        SharedFiles.refuseLink(directory.log(index, attempt.number()));
        TaskRecord claim = known.next(agent, known.retryState().in(TaskState.RUNNING), attempt);
        boolean won = ledger.append(index, claim);
        if (won) {
            claims.put(attempt.id(), claim);
        }
        return won;
    }

    @Override
    public void annotate(Attempt attempt) {
        TaskRecord claim = confirmed(attempt);
        unconfirmed.put(attempt.id(), claim.next(agent, claim.retryState(), attempt));
        confirmed(attempt);
    }

    @Override
    public @Nullable RetryState finish(Attempt attempt, Ending ending, Retries retries) {
        int index = attempt.task().index();
        TaskRecord result = confirmed(attempt).annotated(attempt).ended(agent, ending, retries);
        if (result.ranOutOfTime() && handBacks(index, result.step()) >= mostHandBacks) {
            result =
                    new TaskRecord(result.step(), agent, result.retryState().in(TaskState.TIMED_OUT), result.attempt());
        }
        if (!ledger.append(index, result)) {
            return null;
        }
        if (failsFast && result.state().isFailure()) {
            Requests.add(directory.requests(), true, null);
            ledger.readRequests();
        }
        return result.retryState();
    }

    @Override
    public void saveMetrics(Attempt attempt, TaskMetrics metrics, Map<String, Curve> curves) {
        metricFiles.save(agent, attempt, metrics, curves);
    }

    @Override
    public List<Score> scores() {
        return metricFiles.scores();
    }

    @Override
    public void excuse(int index) {
        TaskRecord known = ledger.known(index);
        RetryState retryState = known.retryState();
        if (known.state() == TaskState.FAILED && retryState.mishaps() < RetryState.MOST_MISHAPS) {
            RetryState spared = new RetryState(
                    TaskState.QUEUED, retryState.failures() - 1, retryState.mishaps() + 1, retryState.alone(), 0);
            if (ledger.append(index, known.next(agent, spared, known.attempt()))) {
                Requests.add(directory.requests(), null, null);
            }
        }
    }

    @Override
    public @Nullable StopReason stopRequest(Attempt attempt) {
        if (ledger.requests().stops(attempt)) {
            return StopReason.CANCELLED;
        }
        return ledger.requests().requeued().contains(attempt.id()) ? StopReason.REQUEUED : null;
    }

    @Override
    public PauseRequests pauses() {
        return ledger.requests().pauses();
    }

    @Override
    public String log(int index, int number) {
        Path log = directory.log(index, number);
        Path folder = Objects.requireNonNull(log.getParent());
        if (!prepared.contains(folder)) {
            SharedFiles.folder(Objects.requireNonNull(folder.getParent()));
            prepared.add(SharedFiles.folder(folder));
        }
        return OsPaths.text(log);
    }

    @Override
    public Counts counts() {
        return ledger.counts();
    }

    @Override
    public boolean isSettled() {
        return ledger.counts().unsettled() == 0;
    }

    @Override
    public synchronized void leave() {
        left = true;
        renew();
    }

    /** Lists only the first folders with unclaimed tasks, so the cost of a claim does not grow with the job. */
    private List<Source.Candidate> untouched(int most) {
        List<Source.Candidate> found = new ArrayList<>();
        frontier = ledger.nextUntouched(frontier);
        int listedUpTo = 0;
        int index = frontier;
        while (found.size() < most && index < ledger.tasks()) {
            if (index >= listedUpTo) {
                ledger.readFolder(index);
                listedUpTo = index - index % SharedDirectory.FOLDER_TASKS + SharedDirectory.FOLDER_TASKS;
            } else {
                found.add(new Source.Candidate(index++, 1, false));
            }
            index = ledger.nextUntouched(index);
        }
        return found;
    }

    /** Checks with one system call whether another agent has already claimed the task. */
    private boolean wasTaken(int index, TaskRecord known) {
        if (!SharedFiles.exists(directory.step(index, known.step() + 1))) {
            return false;
        }
        // A listing is cheaper than reading each task, but it covers only the newest folders and may be cached.
        if (known.step() > 0 || missed.get(index)) {
            ledger.catchUp(index);
        }
        missed.set(index);
        return true;
    }

    /** The attempt's last step. A write that failed may have arrived, so it is repeated before another follows it. */
    private TaskRecord confirmed(Attempt attempt) {
        TaskRecord note = unconfirmed.get(attempt.id());
        if (note != null && ledger.append(attempt.task().index(), note)) {
            claims.put(attempt.id(), note);
        }
        unconfirmed.remove(attempt.id());
        return Objects.requireNonNull(claims.get(attempt.id()));
    }

    private boolean isRunHere(TaskRecord record) {
        Attempt attempt = record.attempt();
        return record.author().equals(agent) && attempt != null && claims.containsKey(attempt.id());
    }

    private boolean isStale(String watched) {
        return staleness.isStale(
                watched,
                () -> SharedFiles.read(directory.machines().resolve(watched)).orElse(""));
    }

    /** How often the task has outlasted an allocation before this step, since it was last retried by hand. */
    private long handBacks(int index, int step) {
        return IntStream.iterate(step - 1, earlier -> earlier > 0, earlier -> earlier - 1)
                .mapToObj(earlier -> directory.read(index, earlier))
                .takeWhile(record -> !record.state().isSettled())
                .filter(record -> record.ranOutOfTime())
                .map(TaskRecord::attempts)
                .distinct()
                .count();
    }

    private boolean isDue(int index, TaskRecord record) {

        return record.delay() == 0
                || delayedSince
                                .computeIfAbsent(index + "." + record.step(), _ -> Moment.now())
                                .age()
                        >= record.delay();
    }
}
