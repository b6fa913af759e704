package dev.stoker.simulation;

import dev.stoker.model.Attempt;
import dev.stoker.model.Origin;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Fd;
import dev.stoker.os.Poll;
import dev.stoker.os.Processes;
import dev.stoker.process.Keeper;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the keeper's bash does, one step at a time, over the real pipes and the real journal. */
final class KeeperModel implements World.Actor {
    final SimProcess agent;
    final Origin origin;
    final Map<String, String> environment;

    /** What the latest request says, so that the model need not read bash. */
    @Nullable
    Order order;

    private final SimProcess process;
    private final Path journal;
    private final Fd requests;
    private final Fd replies;
    private final List<Fd> hold;
    private @Nullable TaskRun run;
    private String last = "0 -";
    private boolean noted;

    record Order(Attempt attempt, List<String> arguments, Map<String, String> variables) {}

    KeeperModel(SimProcess agent, Path journal, Origin origin, Map<String, String> environment) {
        this.agent = agent;
        this.journal = journal;
        this.origin = origin;
        this.environment = environment;
        process = new SimProcess(agent.host, "keeper");
        requests = process.inherit(agent.passing.get(0));
        replies = process.inherit(agent.passing.get(1));
        hold = List.of(
                process.inherit(agent.passing.get(Keeper.HOLD_FD)),
                process.inherit(agent.passing.get(Keeper.BEACON_FD)));
        process.holdMark = Long.parseLong(String.valueOf(journal.getFileName()), 16);
        process.onSignal = signal -> {
            if (signal == Processes.KILL) {
                process.die();
            }
        };
        agent.world.actors.add(this);
        agent.world.guarantees.keeperStarted(this);
    }

    @Override
    public SimProcess process() {
        return process;
    }

    @Override
    public boolean isReady() {
        return run == null ? !Poll.ready(List.of(requests), 0).isEmpty() : !process.stopped && !run.main.isAlive();
    }

    @Override
    public void act() {
        if (process.world.oneIn(process.world.faultOdds)) {
            process.crash(run == null ? "a request" : noted ? "its reply" : "its journal");
        } else if (run == null) {
            obey(Text.decode(requests.read(1 << 16)));
        } else if (!noted) {
            last = run.attempt.id() + " " + run.code;
            note("stays");
            noted = true;
        } else {
            replies.write(Text.encode(run.code + "\n"));
            run = null;
        }
    }

    /** Only while it waits for a task. Nobody would look for an idle keeper once its agent has died. */
    void stop() {
        if (run != null && !noted) {
            process.world.note("keeper stopped", process);
            process.stopped = true;
        }
    }

    private void obey(String request) {
        if (request.isEmpty()) {
            note("left");
            process.die();
        } else if (order != null && request.contains(Long.toString(order.attempt.id()))) {
            run = process.world.guarantees.start(this, order, hold);
            noted = false;
        }
    }

    private void note(String state) {
        try (Fd out = Fd.open(journal, Fd.READ_WRITE | Fd.CREATE)) {
            out.overwrite(Text.encode(("1 " + last + " " + state + " ".repeat(63)).substring(0, 63) + "\n"));
        }
        Disk.stamp(journal, process.host.wallClock());
    }
}
