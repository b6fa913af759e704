package dev.stoker.simulation;

import dev.stoker.model.Text;
import dev.stoker.os.Fd;
import dev.stoker.os.Poll;
import java.util.List;

/** What the watchdog's bash does: it kills the marks that it was last fed, at the deadline or when its pipe closes. */
final class WatchdogModel implements World.Actor {
    private final SimProcess process;
    private final Fd food;
    private long deadline = Long.MAX_VALUE;
    private List<String> marks = List.of();

    WatchdogModel(SimProcess agent) {
        process = new SimProcess(agent.host, "watchdog");
        food = process.inherit(agent.passing.get(0));
        agent.world.actors.add(this);
    }

    @Override
    public SimProcess process() {
        return process;
    }

    @Override
    public boolean isReady() {
        return process.world.now() >= deadline || !Poll.ready(List.of(food), 0).isEmpty();
    }

    @Override
    public void act() {
        World world = process.world;
        List<String> lines = world.now() >= deadline
                ? List.of()
                : Text.decode(food.read(1 << 16)).lines().toList();
        if (!lines.isEmpty()) {
            String[] fields = lines.getLast().split(":", -1);
            deadline = 10 * Long.parseLong(fields[0]);
            marks = List.of(fields[1].split("\\|", -1));
            world.after(Math.max(0, deadline - world.now()), () -> {});
            return;
        }
        for (SimProcess victim : List.copyOf(process.host.processes.values())) {
            if (marks.contains(Long.toString(victim.mark)) || marks.contains(Long.toString(victim.holdMark))) {
                world.note("watchdog struck", victim);
                victim.die();
            }
        }
        process.die();
    }
}
