package dev.stoker.simulation;

import dev.stoker.board.Board;
import dev.stoker.board.Post;
import dev.stoker.model.Booking;
import dev.stoker.model.Hold;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.os.Fd;
import dev.stoker.os.Marks;
import java.util.List;
import java.util.Set;

/** Other users of a machine's board, whom no fault hits. */
final class Colleagues {
    /** How long a frozen agent may be in the way, less the time that a colleague takes to look again. */
    static final long LONGEST_STALL = 1700;

    private static final long OLDER_GRANT = 400;
    private static final Set<String> IN_THE_SOURCE = Set.of("claim", "a commit", "the reply to a commit");

    private Colleagues() {}

    /** Checks what an agent that has been frozen for {@link #LONGEST_STALL} still keeps from others. */
    static void lookPast(SimProcess frozen, String place) {
        World world = frozen.world;
        start(frozen.host, () -> {
            Board board = frozen.host.board();
            world.note("colleague passed a frozen agent", frozen);
            if (!board.awaitUnlocked(Scenario.FAULTY_TIME)) {
                throw new AssertionError("a colleague is stalled: the board is locked");
            }
            for (Hold hold : board.read(frozen.host.wallClock()).holds()) {
                boolean unused = world.actors.stream()
                        .anyMatch(actor -> actor instanceof KeeperModel keeper
                                && keeper.agent == frozen
                                && keeper.process().mark == hold.mark()
                                && keeper.order == null);
                if (unused && frozen.isFrozen() && IN_THE_SOURCE.contains(place)) {
                    throw new AssertionError("a colleague is stalled: " + frozen + " keeps " + hold + " for no task");
                }
            }
        });
    }

    /** Takes a free GPU for a while as Stoker 0.1.0 does: under the board's lock, and without a second look. */
    static void runOlderStoker(Host host) {
        World world = host.world;
        start(host, () -> {
            Board board = host.board();
            board.check();
            Post post = board.post(Marks.fresh());
            Host.Gpu gpu = world.pick(host.gpus);
            String key = gpu.device.key();
            try (Fd lock = world.self().own(Fd.open(board.directory(), Fd.READ))) {
                if (!lock.tryLock(true)
                        || board.read(host.wallClock()).holds().stream()
                                .anyMatch(hold -> hold.booking().devices().contains(key))) {
                    return;
                }
                world.await(world.random.nextLong(OLDER_GRANT), () -> false);
                Booking whole = new Booking(List.of(key), Needs.WHOLE, 0, List.of(), 0);
                post.show(new Hold(new Party("", "older", false), whole, List.of(gpu.device.id()), 0, 0, 1, 0));
            }
            world.note("older Stoker took a GPU", gpu.device.id());
            SimProcess self = world.self();
            // It cannot tell that the board has been removed.
            for (long end = world.now() + world.random.nextLong(500); world.now() < end && !host.boardRemoved; ) {
                if (gpu.runs.stream().anyMatch(TaskRun::needsGpus)) {
                    throw new AssertionError("guarantee 2 is broken: " + self + " shares a GPU with " + gpu.runs);
                }
                world.await(50, () -> false);
            }
        });
    }

    private static void start(Host host, Runnable body) {
        SimProcess process = new SimProcess(host, "colleague");
        process.spared = true;
        process.running(body);
    }
}
