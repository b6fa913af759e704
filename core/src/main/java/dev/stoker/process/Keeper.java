package dev.stoker.process;

import dev.stoker.model.Attempt;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Origin;
import dev.stoker.model.Outcome;
import dev.stoker.model.Policy;
import dev.stoker.model.StopReason;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.os.Fd;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.Processes;
import dev.stoker.os.Spawn;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The agent's end of a keeper: the bash process that is a task's parent and outlives the agent. */
public final class Keeper {
    /** Where the keeper and its tasks keep the hold on the board locked. */
    public static final int HOLD_FD = 29;

    /** Where they keep the locks that stand in for the hold if its file is removed. */
    public static final int BEACON_FD = 28;

    private final KeeperId id;
    private final Journal journal;
    private final @Nullable Pipes pipes;
    private final @Nullable Fd signal;
    private boolean gone;

    private record Pipes(KeeperScript script, Fd requests) {}

    private Keeper(KeeperId id, Journal journal, @Nullable Pipes pipes, @Nullable Fd signal) {
        this.id = id;
        this.journal = journal;
        this.pipes = pipes;
        this.signal = signal;
    }

    public static Keeper start(
            Path journals,
            long mark,
            Origin origin,
            Map<String, String> environment,
            Fd hold,
            Fd beacon,
            Policy policy) {
        boolean sharesOutput = policy.has(Policy.Trait.SHARES_OUTPUT);
        Journal journal = Journal.in(journals, mark);
        KeeperScript script = new KeeperScript(environment);
        Fd.Pipe requests = Fd.pipe(0);
        Fd.Pipe replies = Fd.pipe(0);
        try (Fd stdin = requests.reader();
                Fd stdout = replies.writer()) {
            journal.create();
            // With -p, bash takes no options, functions or start-up file from the job's environment.
            List<String> command = List.of(Bash.path(), "--norc", "-p", "-c", KeeperScript.START, "stoker");
            Spawn spawn = new Spawn(command, script.keeperEnvironment())
                    .pass(0, stdin)
                    .pass(1, stdout)
                    .pass(HOLD_FD, hold)
                    .pass(BEACON_FD, beacon);
            int pid = (sharesOutput
                            ? spawn.pass(KeeperScript.STDOUT_FD, new Fd(1)).pass(KeeperScript.STDERR_FD, new Fd(2))
                            : spawn)
                    .start();
            Marks.put(pid, mark);
            stdin.close();
            requests.writer().write(script.setUp(journal.file(), origin, policy));
            long ticks = Processes.stat(pid).map(Processes.Stat::startTicks).orElse(0L);
            KeeperId id = new KeeperId(Machine.boot(), pid, ticks, mark);
            return new Keeper(id, journal, new Pipes(script, requests.writer()), replies.reader());
        } catch (StorageException e) {
            requests.writer().close();
            replies.reader().close();
            journal.discard();
            throw e;
        }
    }

    /** A keeper whose agent has gone. It leaves when its task ends. */
    public static Keeper adopt(Path journals, KeeperId id) {
        return new Keeper(id, Journal.in(journals, id.mark()), null, isAlive(id) ? Processes.watch(id.pid()) : null);
    }

    public static boolean isAlive(KeeperId id) {
        return id.boot().equals(Machine.boot()) && Processes.isAlive(id.pid(), id.startTicks());
    }

    public KeeperId id() {
        return id;
    }

    public Journal journal() {
        return journal;
    }

    /** Can be read when there is news; null if one has to look. */
    public @Nullable Fd signal() {
        return signal;
    }

    /** Whether it is this process's child and can take another task. */
    public boolean isReusable() {
        return pipes != null && !gone;
    }

    /** Returns false if the keeper is dead, and so has started nothing. */
    public boolean run(Attempt attempt, List<String> arguments, Map<String, String> variables) {
        gone = pipes == null || pipes.requests.write(pipes.script.run(attempt, arguments, variables)) < 0;
        return !gone;
    }

    /** How the task's first process ended, or null while it runs. For a child, call it when {@link #signal} is ready. */
    public @Nullable Outcome report(Attempt attempt) {
        if (pipes != null && signal != null) {
            String reply = Text.decode(signal.read(16)).strip();
            if (!reply.isEmpty()) {
                return switch (reply) {
                    case "-" -> new Outcome.NotStarted();
                    case KeeperScript.TERMINATED -> new Outcome.Stopped(StopReason.HANDED_BACK);
                    default -> new Outcome.Exited(Integer.parseInt(reply));
                };
            }
        } else if (isAlive(id)) {
            return null;
        }
        gone = true;
        return journal.outcome(attempt);
    }

    /** Ends a keeper that has no task, once its last result is stored. */
    public void retire() {
        detach();
        if (pipes != null) {
            Processes.signal(id.pid(), Processes.KILL);
            Processes.await(id.pid());
        }
        journal.discard();
    }

    /** Leaves the keeper to finish its task for the next agent. */
    public void detach() {
        if (pipes != null) {
            pipes.requests.close();
        }
        if (signal != null) {
            signal.close();
        }
    }
}
