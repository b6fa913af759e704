package dev.stoker.process;

import dev.stoker.model.Attempt;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Text;
import dev.stoker.os.CFunction;
import dev.stoker.os.Fd;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes this process the parent of whatever its tasks leave behind. While it has no such child, an ended task is
 * known to be gone without a scan of {@code /proc}.
 */
public final class Orphans implements AutoCloseable {
    private static final int SET_CHILD_SUBREAPER = 36;
    private static final int LIST_BYTES = 2048;

    private final @Nullable Fd children;
    private final int session =
            Processes.stat(Self.pid()).map(Processes.Stat::session).orElse(0);

    private final Supplier<List<Attempt>> running;
    private final Map<Orphan, Set<Long>> suspects = new HashMap<>();
    private final boolean tellsUnmarked;

    private record Orphan(int pid, long startTicks) {}

    /** {@code running} gives the attempts whose processes may be alive. */
    public Orphans(Supplier<List<Attempt>> running) {
        this.running = running;
        // The kernel gives orphans to the first thread, in which the Java launcher starts nothing of its own.
        boolean adopts = !Self.isEmbedded() && CFunction.libc("prctl").system(SET_CHILD_SUBREAPER, 1) == 0;
        tellsUnmarked = adopts && Marks.setOwnChildrenApart();
        children = adopts ? Fd.tryOpen(Path.of("/proc/self/task/" + Self.pid() + "/children"), Fd.READ) : null;
    }

    /**
     * False only if nothing that this keeper's task started is alive. The keeper must be this process's child. Its
     * helpers, which share its group, do not count.
     */
    public boolean mayInclude(KeeperId keeper) {
        if (children == null) {
            return true;
        }
        byte[] list = children.readFromStart(LIST_BYTES);
        if (list.length == LIST_BYTES) {
            return true;
        }
        for (int pid : pids(list)) {
            if (Marks.of(pid) == keeper.mark()
                    || isUnmarked(pid)
                    || Processes.stat(pid)
                            .map(stat -> stat.session() == keeper.pid() && stat.group() != keeper.pid())
                            .orElse(true)) {
                return true;
            }
        }
        return false;
    }

    /**
     * The orphans without a mark that this attempt answers for, now that its first process has ended. One that shows no
     * trace of its task goes to the last to end of the attempts that ran when it was first seen.
     */
    public List<Processes.Stat> leftBy(Attempt attempt, Consumer<String> notices) {
        List<Processes.Stat> unmarked = children == null
                ? List.of()
                : pids(children.readFromStart(32 * LIST_BYTES)).stream()
                        .filter(this::isUnmarked)
                        .flatMap(pid -> Processes.stat(pid).stream())
                        .filter(Processes.Stat::alive)
                        .toList();
        suspects.keySet().removeIf(orphan -> !Processes.isAlive(orphan.pid, orphan.startTicks));
        List<Processes.Stat> left = new ArrayList<>();
        for (Processes.Stat process : unmarked) {
            Set<Long> owners = suspects.computeIfAbsent(
                    new Orphan(process.pid(), process.startTicks()), _ -> possibleOwners(process));
            owners.retainAll(ids(running.get()));
            if (owners.equals(Set.of(attempt.id()))) {
                left.add(process);
            } else if (owners.remove(attempt.id())) {
                notices.accept("cannot tell whether task " + attempt.task() + " or one beside it has left process "
                        + process.pid() + " (" + Text.printable(process.name())
                        + ") behind. It is ended with the last of those tasks.");
            }
        }
        return left;
    }

    /** Reaps the orphans that have ended. Children in this process's own session are somebody else's to wait for. */
    public void reap() {
        if (Self.isEmbedded()) {
            // The program around this library waits for its own children.
            return;
        }
        List<Integer> candidates = children == null ? Processes.all() : pids(children.readFromStart(32 * LIST_BYTES));
        for (int pid : candidates) {
            Processes.stat(pid)
                    .filter(stat -> !stat.alive() && stat.parent() == Self.pid())
                    .filter(stat -> stat.session() != session || Marks.of(pid) == Marks.of(Self.pid()))
                    .filter(stat -> children != null || Marks.of(pid) != Marks.NONE)
                    .ifPresent(stat -> Processes.tryReap(pid));
        }
    }

    @Override
    public void close() {
        if (children != null) {
            children.close();
        }
    }

    private boolean isUnmarked(int pid) {
        return tellsUnmarked && Marks.of(pid) == Marks.NONE && !Marks.isDetached(pid);
    }

    private Set<Long> possibleOwners(Processes.Stat process) {
        long shown = Marks.ofAnyone(process.pid());
        long mark = shown == Marks.NONE ? InheritedHold.markOf(process.pid()) : shown;
        String port = Processes.environment(process.pid()).get("STOKER_PORT");
        List<Attempt> all = running.get();
        List<Attempt> traced = all.stream()
                .filter(attempt -> {
                    KeeperId keeper = attempt.location().keeper();
                    return keeper.mark() == mark
                            || keeper.pid() == process.session()
                            || Integer.toString(attempt.location().port()).equals(port);
                })
                .toList();
        return ids(traced.isEmpty() && mark == Marks.NONE ? all : traced);
    }

    private static Set<Long> ids(List<Attempt> attempts) {
        return attempts.stream().map(Attempt::id).collect(Collectors.toCollection(HashSet::new));
    }

    private static List<Integer> pids(byte[] list) {
        String text = Text.decode(list);
        return text.isEmpty()
                ? List.of()
                : Stream.of(text.substring(0, text.lastIndexOf(' ')).split(" ", -1))
                        .map(Integer::valueOf)
                        .toList();
    }
}
