package dev.stoker.source.directory;

import dev.stoker.model.Counts;
import dev.stoker.model.RetryState;
import dev.stoker.model.TaskState;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What one process knows of a shared job's tasks. It reads a folder at a time, and sees a change only by reading again. */
final class Ledger {
    private static final Pattern ENTRY = Pattern.compile("(\\d{1,8})\\.(\\d{1,9}|done)");

    private final SharedDirectory directory;
    private final int tasks;
    private final BitSet succeeded = new BitSet();
    private final BitSet touched = new BitSet();
    private final NavigableMap<Integer, TaskRecord> open = new TreeMap<>();
    private final Map<TaskState, Integer> counts = new EnumMap<>(TaskState.class);
    private Requests requests = Requests.NONE;

    Ledger(SharedDirectory directory, int tasks) {
        this.directory = directory;
        this.tasks = tasks;
        counts.put(TaskState.QUEUED, tasks);
    }

    int tasks() {
        return tasks;
    }

    Requests requests() {
        return requests;
    }

    /** The tasks that have steps and have not succeeded. */
    NavigableMap<Integer, TaskRecord> open() {
        return open;
    }

    boolean hasSucceeded(int index) {
        return succeeded.get(index);
    }

    /** The first task from here on that has no step, as far as is known. */
    int nextUntouched(int from) {
        return touched.nextClearBit(from);
    }

    TaskRecord known(int index) {
        return open.getOrDefault(index, TaskRecord.UNTOUCHED);
    }

    /** Says whether there were new ones. */
    boolean readRequests() {
        Requests before = requests;
        requests = before.advance(directory.requests());
        return requests.number() != before.number();
    }

    void readAll() {
        readRequests();
        SharedFiles.names(directory.tasks()).stream()
                .filter(name -> name.matches("\\d{1,6}"))
                .map(name -> Integer.parseInt(name) * SharedDirectory.FOLDER_TASKS)
                .filter(first -> succeeded.nextClearBit(first) < Math.min(tasks, first + SharedDirectory.FOLDER_TASKS))
                .forEach(this::readFolder);
    }

    /** Reads the folders that hold a task that the filter accepts. */
    void readFoldersOf(Predicate<TaskRecord> wanted) {
        open.entrySet().stream()
                .filter(entry -> wanted.test(entry.getValue()))
                .map(entry -> entry.getKey() - entry.getKey() % SharedDirectory.FOLDER_TASKS)
                .distinct()
                .toList()
                .forEach(this::readFolder);
    }

    /** Reads the folder that holds this task: one listing, and the new last step of each task that is not done. */
    void readFolder(int member) {
        Map<Integer, Integer> lastSteps = new HashMap<>();
        for (String name : SharedFiles.names(directory.folder(member))) {
            Matcher entry = ENTRY.matcher(name);
            if (entry.matches() && Integer.parseInt(entry.group(1)) < tasks) {
                int index = Integer.parseInt(entry.group(1));
                if (entry.group(2).equals("done")) {
                    note(index, TaskRecord.UNTOUCHED.next("", RetryState.FRESH.in(TaskState.SUCCEEDED), null));
                } else {
                    lastSteps.merge(index, Integer.parseInt(entry.group(2)), Math::max);
                }
            }
        }
        lastSteps.forEach((index, step) -> {
            TaskRecord known = known(index);
            if (!succeeded.get(index)
                    && (step > known.step()
                            || (step == known.step() && known.author().isEmpty()))) {
                note(index, directory.read(index, step));
            }
        });
    }

    /** Writes a task's next step, or else learns what another process wrote there first. */
    boolean append(int index, TaskRecord record) {
        boolean won = directory.append(index, record);
        if (record.step() > known(index).step()) {
            note(index, won ? record : directory.read(index, record.step()));
        }
        return won;
    }

    /** Learns the steps that follow the known one, without a listing. */
    void catchUp(int index) {
        int last = known(index).step();
        while (SharedFiles.exists(directory.step(index, last + 1))) {
            last++;
        }
        if (last > known(index).step()) {
            note(index, directory.read(index, last));
        }
    }

    /** Tries again the steps that could not be read: they may have been half written, or hidden by a cache. */
    boolean readDamaged() {
        List<Integer> damaged = open.keySet().stream()
                .filter(index -> known(index).author().isEmpty())
                .toList();
        damaged.forEach(index -> note(index, directory.read(index, known(index).step())));
        return damaged.stream()
                .anyMatch(index -> hasSucceeded(index) || !known(index).author().isEmpty());
    }

    /** In a cancelled job, what waits counts as cancelled. */
    TaskState shown(TaskState stored) {
        return stored == TaskState.QUEUED && requests.cancelled() ? TaskState.CANCELLED : stored;
    }

    Counts counts() {
        Map<TaskState, Integer> shown = new EnumMap<>(TaskState.class);
        counts.forEach((state, count) -> shown.merge(shown(state), count, Integer::sum));
        return new Counts(shown);
    }

    /** Changes only what this process knows. */
    void note(int index, TaskRecord record) {
        if (succeeded.get(index)) {
            return;
        }
        counts.merge(known(index).state(), -1, Integer::sum);
        counts.merge(record.state(), 1, Integer::sum);
        touched.set(index);
        if (record.state() == TaskState.SUCCEEDED) {
            succeeded.set(index);
            open.remove(index);
        } else {
            open.put(index, record);
        }
    }
}
