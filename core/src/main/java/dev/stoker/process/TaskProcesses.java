package dev.stoker.process;

import dev.stoker.model.KeeperId;
import dev.stoker.os.Disk;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Every process that a task has started, the double-forked and those in new sessions too. A process belongs to it if it
 * has the mark, has inherited the hold, or is in the keeper's session. So does whatever descends from such a process or
 * shares its session, and what was found once stays a member.
 */
public final class TaskProcesses {
    /** What to tell the user where marks are refused. */
    public static final String WITHOUT_MARKS =
            "`ulimit -Hx` is limited, so tasks cannot be tracked fully: their use of memory and GPUs is not measured,"
                    + " and a process that leaves its task's session may be missed if the agent is restarted";

    private final KeeperId keeper;
    private Map<Integer, Long> knownStarts = new HashMap<>();
    private Set<Integer> knownSessions = Set.of();

    public TaskProcesses(KeeperId keeper) {
        this.keeper = keeper;
    }

    /** The family of a program that runs without a keeper. */
    public static TaskProcesses marked(long mark) {
        return new TaskProcesses(new KeeperId(Machine.boot(), 0, 0, mark));
    }

    /** Adds a process that is known by other means to be the task's. */
    public synchronized void include(Processes.Stat process) {
        knownStarts.put(process.pid(), process.startTicks());
    }

    /** The living members, without the keeper and its helpers. */
    public synchronized List<Processes.Stat> members() {
        if (!keeper.boot().equals(Machine.boot())) {
            return List.of();
        }
        Set<Integer> sessions = trustedSessions();
        List<Processes.Stat> found = new ArrayList<>();
        List<Integer> others = new ArrayList<>();
        for (int pid : Processes.all()) {
            if (pid != Self.pid()) {
                Optional<Processes.Stat> member = showsTrace(pid, sessions) ? living(pid) : remembered(pid);
                member.ifPresentOrElse(found::add, () -> others.add(pid));
            }
        }
        boolean keepersSession = found.stream().anyMatch(each -> each.session() == keeper.pid());
        found.removeIf(this::isKeeperOrHelper);
        // Finding nobody is the usual case, which must stay quick on a machine with thousands of processes.
        if (!found.isEmpty()) {
            addRelatives(found, others);
        }
        knownStarts = new HashMap<>();
        found.forEach(this::include);
        knownSessions = new HashSet<>(keepersSession ? Set.of(keeper.pid()) : Set.of());
        found.stream().filter(TaskProcesses::hasOtherSession).forEach(each -> knownSessions.add(each.session()));
        return found;
    }

    /** Whether a helper of a keeper that has gone still copies output to the log. */
    public boolean isCopying() {
        return keeper.boot().equals(Machine.boot())
                && Processes.all().stream()
                        .filter(pid -> pid != keeper.pid() && Processes.session(pid) == keeper.pid())
                        .flatMap(pid -> living(pid).stream())
                        .anyMatch(this::isKeeperOrHelper);
    }

    /** Once a session has emptied, its number may come to be a stranger's. That stranger is then its leader. */
    private Set<Integer> trustedSessions() {
        Set<Integer> sessions = new HashSet<>(knownSessions);
        sessions.removeIf(session -> Processes.stat(session).isPresent() && !isRemembered(session));
        if (Processes.stat(keeper.pid())
                .filter(stat -> stat.startTicks() == keeper.startTicks())
                .isPresent()) {
            sessions.add(keeper.pid());
        }
        return sessions;
    }

    private boolean showsTrace(int pid, Set<Integer> sessions) {
        int session = Processes.session(pid);
        // The kernel's many threads have no session, while whatever a keeper or an engine starts has one.
        if (session == 0 && keeper.pid() != 0) {
            return false;
        }
        long mark = Marks.of(pid);
        return mark == keeper.mark()
                || (sessions.contains(session) && (session == keeper.pid() || !Marks.isDetached(pid)))
                || (mark == Marks.NONE && InheritedHold.markOf(pid) == keeper.mark());
    }

    private Optional<Processes.Stat> remembered(int pid) {
        return isRemembered(pid) && !Marks.isDetached(pid) ? living(pid) : Optional.empty();
    }

    private boolean isRemembered(int pid) {
        Long start = knownStarts.get(pid);
        return start != null
                && Processes.stat(pid)
                        .filter(stat -> stat.startTicks() == start)
                        .isPresent();
    }

    /** The keeper starts each task in another process group than its own. */
    private boolean isKeeperOrHelper(Processes.Stat process) {
        return keeper.pid() != 0 && process.group() == keeper.pid();
    }

    private void addRelatives(List<Processes.Stat> found, List<Integer> others) {
        List<Processes.Stat> rest = others.stream()
                .flatMap(pid -> living(pid).stream())
                .filter(other -> !isKeeperOrHelper(other))
                .collect(Collectors.toCollection(ArrayList::new));
        Set<Integer> pids = new HashSet<>();
        Set<Integer> sessions = new HashSet<>();
        for (int seen = 0; seen < found.size(); ) {
            for (; seen < found.size(); seen++) {
                pids.add(found.get(seen).pid());
                if (hasOtherSession(found.get(seen))) {
                    sessions.add(found.get(seen).session());
                }
            }
            rest.removeIf(other -> (pids.contains(other.parent()) || sessions.contains(other.session()))
                    && !Marks.isDetached(other.pid())
                    && found.add(other));
        }
    }

    /** A program that runs on the user's terminal shares its session with strangers. */
    private static boolean hasOtherSession(Processes.Stat process) {
        return process.session() > 1 && process.session() != Processes.session(Self.pid());
    }

    /** Signals each member once, and says whether there was any. A stopped one is continued, so that it gets the signal. */
    public boolean signal(int signal) {
        List<Processes.Stat> members = members();
        Set<Integer> targets = signal == Processes.TERM ? termTargets(members) : targets(members);
        for (int target : targets) {
            Processes.signal(target, signal);
            Processes.signal(target, Processes.CONT);
        }
        return !targets.isEmpty();
    }

    /** Stops every member. */
    public void freeze() {
        targets(members()).forEach(target -> Processes.signal(target, Processes.STOP));
    }

    /**
     * Apptainer's own process passes a TERM on, so its container would get two. It also ends the image's mounts by
     * itself, and a task that saves its state on TERM still needs them.
     */
    private Set<Integer> termTargets(List<Processes.Stat> members) {
        Set<Integer> runtimes = members.stream()
                .filter(TaskProcesses::isApptainer)
                .map(Processes.Stat::pid)
                .collect(Collectors.toSet());
        List<Processes.Stat> rest = members.stream()
                .filter(member ->
                        !runtimes.contains(member.parent()) || !member.name().matches(".*fuse.*|gocryptfs"))
                .collect(Collectors.toCollection(ArrayList::new));
        Set<Integer> parents = rest.stream().map(Processes.Stat::parent).collect(Collectors.toSet());
        List<Processes.Stat> spared = rest.stream()
                .filter(member -> runtimes.contains(member.pid()) && parents.contains(member.pid()))
                .toList();
        rest.removeAll(spared);
        Set<Integer> targets = targets(rest);
        for (Processes.Stat runtime : spared) {
            if (targets.remove(-runtime.group())) {
                rest.stream()
                        .filter(member -> member.group() == runtime.group())
                        .forEach(member -> targets.add(member.pid()));
            }
            Processes.signal(runtime.pid(), Processes.CONT);
        }
        return targets;
    }

    private static boolean isApptainer(Processes.Stat process) {
        return process.name().startsWith("starter")
                && Disk.text(Path.of("/proc/" + process.pid() + "/cmdline"))
                        .filter(title -> title.contains(" runtime parent"))
                        .isPresent();
    }

    private Set<Integer> targets(List<Processes.Stat> members) {
        // A signal to a group also reaches a child that is being forked at that moment.
        Set<Integer> targets = new LinkedHashSet<>();
        for (Processes.Stat member : members) {
            targets.add(keeper.pid() != 0 ? -member.group() : member.pid());
        }
        return targets;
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
