package dev.stoker.simulation;

import dev.stoker.agent.Allocator;
import dev.stoker.board.Board;
import dev.stoker.board.Post;
import dev.stoker.model.Attempt;
import dev.stoker.model.Command;
import dev.stoker.model.Curve;
import dev.stoker.model.Ending;
import dev.stoker.model.Hold;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Outcome;
import dev.stoker.model.Pause;
import dev.stoker.model.Retries;
import dev.stoker.model.RetryState;
import dev.stoker.model.StopReason;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.TaskState;
import dev.stoker.os.WallClock;
import dev.stoker.process.Bash;
import dev.stoker.process.Journal;
import dev.stoker.process.Keeper;
import dev.stoker.process.Orphans;
import dev.stoker.process.TaskProcesses;
import dev.stoker.process.Watchdog;
import dev.stoker.source.Source;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A fault that is put into the product on purpose, to show that the simulation notices. */
public enum Plant {
    NONE,
    /** An agent does not look at the board. */
    DOUBLE_BOOKING,
    /** An agent keeps a device that a colleague has taken since its plan. */
    NO_SECOND_LOOK,
    /** A hold whose file has been removed is overlooked. */
    NO_BEACONS,
    /** An agent does not wait for the lock of Stoker 0.1.0. */
    IGNORED_LOCK,
    /** A hold counts for good before its task has been claimed. */
    LASTING_PROPOSAL,
    /** Stored times stay as they are when the clock is set. */
    UNFOLLOWED_CLOCK,
    /** A task whose attempt was lost is dropped as if it had been skipped. */
    LOST_TASK,
    /** A new agent overlooks the attempts whose keepers have gone. */
    FORGOTTEN_ATTEMPT,
    /** A lost attempt is given an exit code. */
    INVENTED_CODE,
    /** The watchdog is told of no task. */
    SECOND_COPY,
    /** What a task leaves behind is overlooked. */
    OVERLOOKED_CHILD,
    /** Empty arguments are dropped. */
    CHANGED_COMMAND,
    /** A preemption counts as a failure. */
    SPENT_RETRY,
    /** A paused task keeps processes that run. */
    UNSTOPPED_TASK,
    /** Time in a pause counts towards the timeout. */
    RUNNING_CLOCK,
    /** What a task prints just before it ends is not stored. */
    DROPPED_POINTS;

    @Replaces("dev.stoker.board.Board")
    public static Board.View read(Board board, long now) {
        return DOUBLE_BOOKING.isIn() ? Board.View.EMPTY : board.read(now);
    }

    @Replaces("dev.stoker.board.Board")
    public static Set<String> heldUnseen(Board board, Collection<String> devices, Board.View view) {
        return DOUBLE_BOOKING.isIn() || NO_BEACONS.isIn() ? Set.of() : board.heldUnseen(devices, view);
    }

    @Replaces("dev.stoker.agent.Allocator")
    public static List<Hold> collisions(Allocator allocator, List<Hold> proposed, List<Hold> own) {
        List<Hold> lost = allocator.collisions(proposed, own);
        lost.forEach(
                hold -> World.current().note("hold taken back", World.current().self() + ": " + hold.ids()));
        return NO_SECOND_LOOK.isIn() ? List.of() : lost;
    }

    @Replaces("dev.stoker.board.Board")
    public static boolean awaitUnlocked(Board board, long patience) {
        return IGNORED_LOCK.isIn() || board.awaitUnlocked(patience);
    }

    @Replaces("dev.stoker.board.Post")
    public static void showBriefly(Post post, Hold hold) {
        if (LASTING_PROPOSAL.isIn()) {
            post.show(hold);
        } else {
            post.showBriefly(hold);
        }
    }

    @Replaces("dev.stoker.os.WallClock")
    public static long step(long before, long after) {
        return UNFOLLOWED_CLOCK.isIn() ? 0 : WallClock.step(before, after);
    }

    @Replaces("dev.stoker.model.RetryState")
    public static RetryState after(RetryState before, Ending ending, Retries retries) {
        if (LOST_TASK.isIn() && ending.outcome() instanceof Outcome.Lost) {
            return before.in(TaskState.SKIPPED);
        }
        boolean blamed = SPENT_RETRY.isIn() && ending.outcome().equals(new Outcome.Stopped(StopReason.PREEMPTED));
        return before.after(blamed ? new Ending(new Outcome.Exited(1), ending.at(), ending.usage()) : ending, retries);
    }

    @Replaces("dev.stoker.source.Source")
    public static List<Attempt> running(Source source) {
        return source.running().stream()
                .filter(attempt -> !FORGOTTEN_ATTEMPT.isIn()
                        || Keeper.isAlive(attempt.location().keeper()))
                .toList();
    }

    @Replaces("dev.stoker.process.Journal")
    public static Outcome outcome(Journal journal, Attempt attempt) {
        Outcome outcome = journal.outcome(attempt);
        return INVENTED_CODE.isIn() && outcome instanceof Outcome.Lost ? new Outcome.Exited(1) : outcome;
    }

    @Replaces("dev.stoker.process.Watchdog")
    public static boolean feed(Watchdog watchdog, long deadline, Collection<Long> marks) {
        return watchdog.feed(deadline, SECOND_COPY.isIn() ? List.of() : marks);
    }

    @Replaces("dev.stoker.process.Orphans")
    public static boolean mayInclude(Orphans orphans, KeeperId keeper) {
        return !OVERLOOKED_CHILD.isIn() && orphans.mayInclude(keeper);
    }

    @Replaces("dev.stoker.process.Bash")
    public static List<String> arguments(String setup, Command command, Map<String, String> environment) {
        return Bash.arguments(setup, command, environment).stream()
                .filter(argument -> !CHANGED_COMMAND.isIn() || !argument.isEmpty())
                .toList();
    }

    @Replaces("dev.stoker.source.Source")
    public static void saveMetrics(Source source, Attempt attempt, TaskMetrics metrics, Map<String, Curve> curves) {
        if (!DROPPED_POINTS.isIn() || attempt.ending() == null) {
            source.saveMetrics(attempt, metrics, curves);
        }
    }

    @Replaces("dev.stoker.process.TaskProcesses")
    public static void freeze(TaskProcesses family) {
        if (!UNSTOPPED_TASK.isIn()) {
            family.freeze();
        }
    }

    @Replaces("dev.stoker.model.Pause")
    public static long before(Pause pause) {
        return RUNNING_CLOCK.isIn() ? 0 : pause.before();
    }

    private boolean isIn() {
        return World.current().plant == this;
    }
}
