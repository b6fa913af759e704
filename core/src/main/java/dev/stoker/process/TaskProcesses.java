package dev.stoker.process;

import dev.stoker.model.KeeperId;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Every process that a task has started, found by their mark: the double-forked and those in new sessions too. */
public final class TaskProcesses {
    private final KeeperId keeper;

    public TaskProcesses(KeeperId keeper) {
        this.keeper = keeper;
    }

    /** The family of a program that runs without a keeper. */
    public static TaskProcesses marked(long mark) {
        return new TaskProcesses(new KeeperId(Machine.boot(), 0, 0, mark));
    }

    /** The living members, without the keeper. */
    public List<Processes.Stat> members() {
        if (!keeper.boot().equals(Machine.boot())) {
            return List.of();
        }
        // Once the keeper is dead, its pid may come to lead a stranger's session.
        boolean keeperLives = Processes.isAlive(keeper.pid(), keeper.startTicks());
        List<Processes.Stat> found = new ArrayList<>();
        List<Integer> others = new ArrayList<>();
        for (int pid : Processes.all()) {
            if (pid == Self.pid() || (keeperLives && pid == keeper.pid())) {
                continue;
            }
            if (Marks.of(pid) == keeper.mark() || (keeperLives && Processes.session(pid) == keeper.pid())) {
                living(pid).ifPresent(found::add);
            } else {
                others.add(pid);
            }
        }
        if (found.isEmpty()) {
            // The usual case, which must stay quick on a machine with thousands of processes.
            return found;
        }
        // A Stoker inside the task gives its own tasks other marks.
        Map<Integer, List<Processes.Stat>> othersByParent = others.stream()
                .flatMap(pid -> living(pid).stream())
                .collect(Collectors.groupingBy(Processes.Stat::parent));
        for (int i = 0; i < found.size(); i++) {
            found.addAll(othersByParent.getOrDefault(found.get(i).pid(), List.of()));
        }
        return found;
    }

    /** Signals each member once, and says whether there was any. */
    public boolean signal(int signal) {
        List<Processes.Stat> members = members();
        // A signal to a group also reaches a child that is being forked at that moment.
        Set<Integer> targets = new LinkedHashSet<>();
        for (Processes.Stat member : members) {
            boolean groupIsTheTasks = keeper.pid() != 0 && member.group() != keeper.pid();
            targets.add(groupIsTheTasks ? -member.group() : member.pid());
        }
        for (int target : targets) {
            Processes.signal(target, signal);
            Processes.signal(target, Processes.CONT);
        }
        return !members.isEmpty();
    }

    /** The resident bytes of each of these marks' processes, added up. */
    public static Map<Long, Long> residentBytes(Set<Long> marks, Set<Integer> keepers) {
        Map<Long, Long> bytes = new HashMap<>();
        for (int pid : Processes.all()) {
            long mark = Marks.of(pid);
            if (marks.contains(mark) && !keepers.contains(pid) && !isWatcher(pid)) {
                Machine.bytes(Path.of("/proc/" + pid + "/status"), "VmRSS:")
                        .ifPresent(size -> bytes.merge(mark, size, Long::sum));
            }
        }
        return bytes;
    }

    /** The parent of a warm task has no memory of its own. */
    private static boolean isWatcher(int pid) {
        return living(pid).filter(stat -> stat.name().equals("stoker-watcher")).isPresent();
    }

    private static Optional<Processes.Stat> living(int pid) {
        return Processes.stat(pid).filter(Processes.Stat::alive);
    }
}
