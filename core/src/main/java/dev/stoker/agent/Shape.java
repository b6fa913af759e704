package dev.stoker.agent;

import dev.stoker.model.DeviceChoice;
import dev.stoker.model.JobSpec;
import dev.stoker.model.Needs;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * Jobs that differ only in how much time or memory their tasks ask for. However many there are, the planner need only
 * see those that are next in turn, and those that ask for least, which may fit where the others do not.
 */
final class Shape {
    private static final int NEXT_IN_TURN = 48;
    private static final int SMALLEST = 8;

    static final Comparator<ServedJob> IN_TURN = Comparator.<ServedJob, Boolean>comparing(served -> !served.isUrgent())
            .thenComparingLong(served -> -(long) served.job().priority())
            .thenComparingInt(ServedJob::running)
            .thenComparingLong(ServedJob::since)
            .thenComparingLong(served -> served.job().id());

    private static final List<ToLongFunction<ServedJob>> SIZES = List.of(
            served -> served.policy().limits().longest(),
            served -> served.job().spec().needs().vram(),
            served -> served.job().spec().needs().memory());

    private final NavigableSet<ServedJob> inTurn = new TreeSet<>(IN_TURN);
    private final List<BySize> bySizes = SIZES.stream().map(BySize::new).toList();

    /** What the jobs of a shape have in common. */
    record Key(Needs needs, DeviceChoice devices) {
        static Key of(JobSpec spec) {
            Needs needs = spec.needs();
            return new Key(
                    new Needs(
                            needs.thousandths(),
                            Math.min(1, needs.vram()),
                            needs.cpus(),
                            Math.min(1, needs.memory()),
                            needs.model(),
                            needs.ignoreOutsiders()),
                    spec.devices());
        }
    }

    /** The jobs that state this size, smallest first. */
    private record BySize(ToLongFunction<ServedJob> size, NavigableSet<ServedJob> jobs) {
        BySize(ToLongFunction<ServedJob> size) {
            this(size, new TreeSet<>(Comparator.comparingLong(size).thenComparing(IN_TURN)));
        }
    }

    /** A job must be removed before its place in turn changes, and added again afterwards. */
    void add(ServedJob served) {
        inTurn.add(served);
        for (BySize order : bySizes) {
            if (order.size.applyAsLong(served) > 0) {
                order.jobs.add(served);
            }
        }
    }

    void remove(ServedJob served) {
        inTurn.remove(served);
        bySizes.forEach(order -> order.jobs.remove(served));
    }

    /** Offers jobs to {@code takes}, some more than once, until it has taken enough. */
    void offer(Predicate<ServedJob> takes) {
        if (offer(inTurn, NEXT_IN_TURN, takes)) {
            bySizes.forEach(order -> offer(order.jobs, SMALLEST, takes));
        }
    }

    private static boolean offer(NavigableSet<ServedJob> jobs, int enough, Predicate<ServedJob> takes) {
        int taken = 0;
        for (ServedJob served : jobs) {
            if (takes.test(served) && ++taken == enough) {
                return true;
            }
        }
        return false;
    }
}
