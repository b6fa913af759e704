package dev.stoker.process;

import dev.stoker.model.Conditions;
import dev.stoker.model.Conditions.Limit;
import dev.stoker.model.Text;
import dev.stoker.os.CFunction;
import dev.stoker.os.Cores;
import dev.stoker.os.Handover;
import dev.stoker.os.Machine;
import dev.stoker.os.Processes;
import dev.stoker.os.Rlimit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Gives a task its submitter's nice value, cores and limits. An agent can give no more than it has itself. */
public final class TaskConditions {
    /** The option of {@code ulimit} for each resource, in the kernel's order. */
    private static final String OPTIONS = "tfdscmunlvxiqerR";

    /** The limit on file locks holds the mark. */
    private static final List<Integer> RESOURCES = IntStream.range(0, OPTIONS.length())
            .filter(resource -> resource != Rlimit.FILE_LOCKS)
            .boxed()
            .toList();

    /** The JVM raises its soft limit to the hard one, so a larger number was nobody's wish. */
    private static final long AMPLE_FILES = 65_536;

    private TaskConditions() {}

    public static Conditions own() {
        return of(Handover.commandPid()).orElse(Conditions.UNKNOWN);
    }

    /** Nothing if the process is gone or another user's. */
    public static Optional<Conditions> of(int pid) {
        Map<Integer, Limit> limits = new HashMap<>();
        for (int resource : RESOURCES) {
            Rlimit limit = Rlimit.read(pid, resource).orElse(null);
            if (limit == null) {
                return Optional.empty();
            }
            limits.put(resource, new Limit(limit.soft(), limit.hard()));
        }
        limits.values().removeIf(Limit.NONE::equals);
        return Processes.nice(pid).map(nice -> new Conditions(Machine.host(), nice, Cores.of(pid), limits));
    }

    /** Whether all that the one can give, apart from cores, the other can give too. */
    public static boolean covers(Conditions larger, Conditions smaller) {
        return larger.nice() <= smaller.nice()
                && RESOURCES.stream().allMatch(resource -> ceiling(larger, resource) >= ceiling(smaller, resource));
    }

    /** What the tasks of this agent would get in place of what is wanted, in words. */
    public static List<String> shortfalls(Conditions wanted, Conditions agent) {
        List<String> found = new ArrayList<>();
        if (wanted.isKnown() && agent.nice() > wanted.nice()) {
            found.add("the nice value " + agent.nice() + " instead of " + wanted.nice());
        }
        if (!wanted.host().equals(agent.host())) {
            return found;
        }
        List<Integer> cores = cores(wanted, agent);
        if (!cores.equals(wanted.cores())) {
            found.add(
                    wanted.cores().containsAll(cores)
                            ? cores.size() + " of the "
                                    + Text.count(wanted.cores().size(), "core")
                            : "other cores");
        }
        for (int resource : RESOURCES) {
            if (Math.min(wanted.limit(resource).soft(), ceiling(wanted, resource)) > ceiling(agent, resource)) {
                found.add("a lower `ulimit -" + OPTIONS.charAt(resource) + "`");
            }
        }
        return found;
    }

    /** For a new keeper of this process. Of a job from another machine, only the nice value applies. */
    static void apply(Conditions wanted, int keeper) {
        if (!wanted.isKnown()) {
            return;
        }
        Conditions agent = own();
        if (wanted.nice() > agent.nice()) {
            CFunction.libc("setpriority").system(0, keeper, wanted.nice());
        }
        if (wanted.host().equals(agent.host())) {
            Cores.pin(keeper, cores(wanted, agent));
            for (int resource : RESOURCES) {
                Limit limit = wanted.limit(resource);
                long most = agent.limit(resource).hard();
                new Rlimit(Math.min(limit.soft(), most), Math.min(limit.hard(), most)).apply(keeper, resource);
            }
        }
    }

    private static long ceiling(Conditions conditions, int resource) {
        long hard = conditions.limit(resource).hard();
        return resource == Rlimit.OPEN_FILES ? Math.min(hard, AMPLE_FILES) : hard;
    }

    private static List<Integer> cores(Conditions wanted, Conditions agent) {
        List<Integer> common =
                wanted.cores().stream().filter(agent.cores()::contains).toList();
        return common.isEmpty() ? agent.cores() : common;
    }
}
