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
import java.util.Set;

/** Every process that a task has started, found by their mark: the double-forked and those in new sessions too. */
public final class Family {
    private final KeeperId keeper;

    public Family(KeeperId keeper) {
        this.keeper = keeper;
    }

    /** The family of a program that runs without a keeper. */
    public static Family marked(long mark) {
        return new Family(new KeeperId(Machine.boot(), 0, 0, mark));
    }

    /** The living members, without the keeper. This reads all of {@code /proc}. */
    public List<Processes.Stat> members() {
        if (!keeper.boot().equals(Machine.boot())) {
            return List.of();
        }
        // Once the keeper is dead, its pid may come to lead a stranger's session.
        boolean keeperLives = Processes.isAlive(keeper.pid(), keeper.startTicks());
        List<Processes.Stat> found = new ArrayList<>();
        Map<Integer, List<Processes.Stat>> othersByParent = new HashMap<>();
        for (int pid : Processes.all()) {
            Processes.Stat process = Processes.stat(pid).orElse(null);
            if (process == null || !process.alive() || pid == Self.pid() || (keeperLives && pid == keeper.pid())) {
                continue;
            }
            if (Marks.of(pid) == keeper.mark() || (keeperLives && process.session() == keeper.pid())) {
                found.add(process);
            } else {
                othersByParent
                        .computeIfAbsent(process.parent(), parent -> new ArrayList<>())
                        .add(process);
            }
        }
        // A Stoker inside the task gives its own tasks other marks.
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
            if (marks.contains(mark) && !keepers.contains(pid)) {
                Machine.bytes(Path.of("/proc/" + pid + "/status"), "VmRSS:")
                        .ifPresent(size -> bytes.merge(mark, size, Long::sum));
            }
        }
        return bytes;
    }
}
