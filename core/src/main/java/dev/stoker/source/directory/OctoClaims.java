package dev.stoker.source.directory;

import dev.stoker.model.Attempt;
import dev.stoker.model.Counts;
import dev.stoker.model.Ending;
import dev.stoker.model.Retries;
import dev.stoker.model.RetryState;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskState;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.source.Source;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One agent's claims in OctoRun's layout. That has no generations and no record of failures: a lock is stale by its
 * timestamp, and each machine counts retries for itself.
 */
public final class OctoClaims implements Claims {
    private final OctoLayout layout;
    private final int chunks;
    private final Function<Attempt, String> commands;
    private final Staleness staleness = new Staleness(OctoLayout.STALE_AFTER, Moment::now);
    private final String signature = "stoker " + Machine.host() + " " + Long.toHexString(Marks.fresh()) + "\n";
    private final BitSet completed = new BitSet();
    private final Map<Integer, Task> tried = new HashMap<>();
    private final Set<Integer> elsewhere = new TreeSet<>();
    private final Map<Integer, Long> held = new ConcurrentHashMap<>();
    private final Set<Long> usurped = ConcurrentHashMap.newKeySet();
    private final Map<Long, RetryState> recorded = new HashMap<>();
    private int frontier;

    private record Task(RetryState retryState, int attempts, Moment dueAt) {
        Task(RetryState retryState, int attempts) {
            this(retryState, attempts, Moment.LONG_AGO);
        }
    }

    /** {@code commands} gives an attempt's command for the header of its log. */
    public OctoClaims(OctoLayout layout, int chunks, Function<Attempt, String> commands) {
        this.layout = layout;
        this.chunks = chunks;
        this.commands = commands;
        layout.completedChunks().stream().filter(chunk -> chunk < chunks).forEach(completed::set);
    }

    @Override
    public long lease() {
        return OctoLayout.STALE_AFTER;
    }

    @Override
    public synchronized void renew() {
        held.forEach((chunk, attempt) -> {
            if (owns(chunk)) {
                SharedFiles.overwrite(layout.lock(chunk), lockText());
            } else {
                usurped.add(attempt);
            }
        });
    }

    @Override
    public boolean poll(Set<Long> own) {
        recorded.keySet().retainAll(own);
        // A claim that this agent does not run is from a turn that failed half way.
        List<Integer> disowned = held.entrySet().stream()
                .filter(claim -> !own.contains(claim.getValue()))
                .map(Map.Entry::getKey)
                .toList();
        for (int chunk : disowned) {
            tried.computeIfPresent(
                    chunk,
                    (key, task) -> task.retryState.state() == TaskState.RUNNING
                            ? new Task(task.retryState.in(TaskState.QUEUED), task.attempts)
                            : task);
            unlock(chunk);
        }
        usurped.retainAll(own);
        return !usurped.isEmpty() || !disowned.isEmpty();
    }

    @Override
    public List<Source.Candidate> free(int most) {
        Set<Integer> found = new LinkedHashSet<>();
        tried.forEach((chunk, task) -> {
            if (task.retryState.state() == TaskState.QUEUED && task.dueAt.hasCome() && !elsewhere.contains(chunk)) {
                found.add(chunk);
            }
        });
        for (int chunk : List.copyOf(elsewhere)) {
            if (isCompleted(chunk) || !isLockedByLiveAgent(chunk)) {
                elsewhere.remove(chunk);
                found.add(chunk);
                frontier = Math.min(frontier, chunk);
            }
        }
        IntPredicate fresh = chunk -> !completed.get(chunk) && !tried.containsKey(chunk) && !elsewhere.contains(chunk);
        while (frontier < chunks && !fresh.test(frontier)) {
            frontier++;
        }
        IntStream.range(frontier, chunks).filter(fresh).limit(most).forEach(found::add);
        return found.stream()
                .filter(chunk -> !completed.get(chunk))
                .limit(most)
                .map(chunk -> new Source.Candidate(chunk, task(chunk).attempts + 1, false))
                .toList();
    }

    @Override
    public boolean claim(Attempt attempt) {
        int chunk = attempt.task().index();
        if (isCompleted(chunk)) {
            return false;
        }
        if (isLockedByLiveAgent(chunk) || !(SharedFiles.create(layout.lock(chunk), lockText()) || owns(chunk))) {
            elsewhere.add(chunk);
            return false;
        }
        held.put(chunk, attempt.id());
        // Its owner may have finished between the first look and the lock.
        if (isCompleted(chunk)) {
            unlock(chunk);
            return false;
        }
        tried.put(chunk, new Task(task(chunk).retryState.in(TaskState.RUNNING), attempt.number()));
        OctoLayout.append(
                layout.log(chunk),
                "=== Starting process on GPU " + attempt.location().gpuList() + ", chunk " + chunk + " ("
                        + OctoLayout.timestamp() + ") ===\nCommand: " + commands.apply(attempt) + "\n" + "-".repeat(50)
                        + "\n");
        return true;
    }

    @Override
    public @Nullable RetryState finish(Attempt attempt, Ending ending, Retries retries) {
        int chunk = attempt.task().index();
        RetryState next = recorded.computeIfAbsent(
                attempt.id(), id -> task(chunk).retryState.after(ending, retries));
        if (next.state() == TaskState.SUCCEEDED) {
            SharedFiles.create(
                    layout.marker(chunk), Machine.host() + "\n" + OctoLayout.timestamp() + "\n" + Self.pid() + "\n");
            completed.set(chunk);
            tried.remove(chunk);
        } else {
            tried.put(chunk, new Task(next, attempt.number(), Moment.in(Math.max(0, next.notBefore() - ending.at()))));
        }
        unlock(chunk);
        return next;
    }

    /** OctoRun sets no GPU aside, so no failure is ever taken back. */
    @Override
    public void excuse(int index) {}

    @Override
    public @Nullable StopReason stopRequest(Attempt attempt) {
        return usurped.contains(attempt.id()) ? StopReason.HANDED_BACK : null;
    }

    @Override
    public String log(int index, int number) {
        Path log = layout.log(index);
        boolean writable =
                Files.exists(log) ? Files.isRegularFile(log) && Files.isWritable(log) : OctoLayout.append(log, "");
        return writable && Disk.freeBytes(log) >= Source.LEAST_SPACE ? OsPaths.text(log) : "/dev/null";
    }

    @Override
    public Counts counts() {
        Map<TaskState, Integer> counts = new EnumMap<>(TaskState.class);
        counts.put(TaskState.SUCCEEDED, completed.cardinality());
        counts.put(TaskState.RUNNING, elsewhere.size());
        tried.forEach((chunk, task) ->
                counts.merge(task.retryState.state(), elsewhere.contains(chunk) ? 0 : 1, Integer::sum));
        counts.merge(TaskState.QUEUED, chunks - new Counts(counts).total(), Integer::sum);
        return new Counts(counts);
    }

    @Override
    public boolean isSettled() {
        return counts().unsettled() == 0;
    }

    @Override
    public void leave() {
        List.copyOf(held.keySet()).forEach(this::unlock);
    }

    private Task task(int chunk) {
        return tried.getOrDefault(chunk, new Task(RetryState.FRESH, 0));
    }

    private boolean isCompleted(int chunk) {
        if (!completed.get(chunk) && SharedFiles.exists(layout.marker(chunk))) {
            completed.set(chunk);
            tried.remove(chunk);
        }
        return completed.get(chunk);
    }

    /** Removes a stale lock. */
    private boolean isLockedByLiveAgent(int chunk) {
        Path lock = layout.lock(chunk);
        String text = SharedFiles.read(lock).orElse(null);
        if (text == null || text.endsWith(signature)) {
            return false;
        }
        long age = OctoLayout.lockAge(lock, text);
        // A timestamp from a time zone to the east would never grow old enough by itself.
        if (age <= OctoLayout.STALE_AFTER && !(age < 0 && staleness.isStale("chunk " + chunk, () -> text))) {
            return true;
        }
        // Of the Stokers that find this very lock stale, only one may remove it; another could remove its successor.
        Path right = layout.locks().resolve(".takeover-" + chunk + "-" + Text.digest(Text.encode(text)));
        if (!SharedFiles.create(right, signature)) {
            if (staleness.isStale(right.toString(), () -> text)) {
                Disk.discard(right);
            }
            return true;
        }
        boolean removed = SharedFiles.read(lock).filter(text::equals).isPresent() && Disk.discard(lock);
        Disk.discard(right);
        return !removed;
    }

    private synchronized void unlock(int chunk) {
        if (held.containsKey(chunk) && owns(chunk)) {
            Disk.discard(layout.lock(chunk));
        }
        held.remove(chunk);
    }

    private boolean owns(int chunk) {
        return SharedFiles.read(layout.lock(chunk))
                .filter(text -> text.endsWith(signature))
                .isPresent();
    }

    /** OctoRun ignores the lines after the third. */
    private String lockText() {
        return Self.pid() + "\n" + OctoLayout.timestamp() + "\nHEARTBEAT\n" + signature;
    }
}
