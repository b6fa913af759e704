package dev.stoker.service.daemon;

import dev.stoker.agent.Allocator;
import dev.stoker.model.Conditions;
import dev.stoker.model.Device;
import dev.stoker.model.DeviceChoice;
import dev.stoker.model.Job;
import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.ByteLocks;
import dev.stoker.os.Cores;
import dev.stoker.os.Disk;
import dev.stoker.os.Handover;
import dev.stoker.os.Marks;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.os.Processes;
import dev.stoker.os.Rlimit;
import dev.stoker.os.Self;
import dev.stoker.process.TaskConditions;
import dev.stoker.process.TaskProcesses;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Detached;
import dev.stoker.service.home.Home;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.postgres.Address;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts, stops and describes the one background agent of a home. The agent is whichever process holds the lock. */
public final class AgentControl {

    private static final long LARGEST_LOG = 4 * Units.MIB;
    private static final long PATIENCE = 30 * Units.SECOND;
    private static final int RECORD_BYTES = 48;

    private final Workspace workspace;

    /** {@code pid} is null when no agent runs. {@code devices} are ids, or none for all GPUs. */
    public record Status(@Nullable Integer pid, AgentSettings settings, List<String> devices, int runningTasks) {}

    /** The device flags of a start by hand; null keeps what was remembered. */
    public record Flags(
            @Nullable DeviceChoice devices, @Nullable Integer mostDevices) {}

    public AgentControl(Workspace workspace) {
        this.workspace = workspace;
    }

    /** Starts an agent that stays, or gives the running one these flags. Says whether it is a new one. */
    public boolean start(Flags flags) {
        configure(flags);
        return spawnIfAbsent(Cores.allowed());
    }

    /** Runs the agent in this process, until it is signalled, stopped or drained. */
    public void run(Flags flags) {
        ByteLocks lock = workspace.home().prepare().openLocks();
        if (!lock.tryLock(Home.AGENT_LOCK)) {
            lock.close();
            throw new StokerException(
                    "an agent is running already, as pid " + pid().orElse(0) + "; `stoker agent stop` ends it");
        }
        configure(flags);
        record(lock, Self.pid());
        new BackgroundAgent(workspace, lock, BackgroundAgent.IDLE_TIME)
                .leavingOnSignals()
                .serve();
    }

    /** Says whether an agent was running. */
    public boolean drain() {
        // Asked first too, since an idle agent leaves at once.
        boolean ran = isRunning();
        setMode(AgentSettings.Mode.DRAINING);
        return ran || isRunning();
    }

    /** Ends the agent and leaves its tasks running. Says whether there was one. */
    public boolean stop() {
        OptionalInt pid = pid();
        try {
            setMode(AgentSettings.Mode.STOPPED);
        } catch (StokerException e) {
            // The signal is enough when the queue is full or damaged.
            workspace.note(String.valueOf(e.getMessage()));
        }
        if (pid.isEmpty()) {
            return false;
        }
        end(pid.getAsInt());
        return true;
    }

    /**
     * An agent that nobody asked for has the conditions of whichever command started it. If this process has what that
     * one lacks, and lacks nothing that it has, a new agent takes over the running tasks.
     */
    public void replaceIfConfined(Conditions own) {
        int pid = visiblePid().orElse(0);
        Conditions old = pid == 0 ? null : TaskConditions.of(pid).orElse(null);
        if (old == null
                || TaskConditions.shortfalls(own, old).isEmpty()
                || !TaskConditions.covers(own, old)
                || !(own.cores().containsAll(old.cores()) || cpuset(pid).equals(cpuset(Handover.commandPid())))
                || AgentSettings.stored(workspace.localQueue()).mode() != AgentSettings.Mode.AUTOMATIC) {
            return;
        }
        Handover.decline();
        end(pid);
        spawnIfAbsent(Stream.concat(own.cores().stream(), old.cores().stream()).toList());
    }

    /** Tells the user what the running agent cannot give to the tasks of this job. */
    void warnOfShortfalls(Job job) {
        int pid = visiblePid().orElse(0);
        if (pid == 0) {
            return;
        }
        TaskConditions.of(pid)
                .map(agent -> TaskConditions.shortfalls(job.spec().origin().conditions(), agent))
                .filter(lacks -> !lacks.isEmpty())
                .ifPresent(
                        lacks -> workspace.note(
                                "warning: the agent was started under other conditions, so the tasks get "
                                        + String.join(", ", lacks)
                                        + ". To change that, run `stoker agent stop` and `stoker agent start` here; running tasks go on."));
        if (Rlimit.read(pid, Rlimit.FILE_LOCKS)
                .filter(limit -> !Marks.fitIn(limit.hard()))
                .isPresent()) {
            workspace.note("warning: " + TaskProcesses.WITHOUT_MARKS);
        }
    }

    public Status status() {
        QueueOperations.of(workspace).settle();
        AgentSettings settings = AgentSettings.stored(workspace.localQueue());
        OptionalInt pid = pid();
        List<String> devices = settings.devices().kind() == DeviceChoice.Kind.DETECTED
                ? workspace.sampler().inventory().present(settings.devices()).stream()
                        .map(Device::id)
                        .toList()
                : settings.devices().names();
        return new Status(
                pid.isPresent() ? pid.getAsInt() : null,
                settings,
                devices,
                QueueOperations.of(workspace).backgroundTasks());
    }

    boolean isRunning() {
        return workspace.locks().isHeldElsewhere(Home.AGENT_LOCK);
    }

    /** Starts an agent for new work, even after the user stopped one, but not after a drain. A failure is only reported: the work is stored. */
    void ensureAgent() {
        try {
            AgentSettings settings = AgentSettings.stored(workspace.localQueue());
            if (settings.mode() == AgentSettings.Mode.DRAINING) {
                workspace.note("no task starts, because of `stoker agent drain`; `stoker agent start` takes that back");
                return;
            }
            if (settings.isHalted()) {
                setMode(AgentSettings.Mode.AUTOMATIC);
            }
            spawnAutomatic();
        } catch (StokerException e) {
            workspace.note(
                    "no agent could be started: " + e.getMessage() + "\nThe work is stored; try `stoker agent start`.");
        }
    }

    /** Replaces an agent that has died, but not one that the user has halted. Says whether tasks can start. */
    public boolean revive() {
        boolean halted = AgentSettings.stored(workspace.localQueue()).isHalted();
        if (!halted) {
            spawnAutomatic();
        }
        return !halted;
    }

    /** Notes the holder of the lock in the lock's own file, which a full disk leaves writable. */
    static void record(ByteLocks lock, int pid) {
        String line =
                pid + " " + Processes.stat(pid).map(Processes.Stat::startTicks).orElse(0L);
        lock.file().overwrite(Text.encode(line + " ".repeat(RECORD_BYTES - line.length())));
    }

    private static void end(int pid) {
        long ticks = Processes.stat(pid).map(Processes.Stat::startTicks).orElse(0L);
        Processes.signal(pid, Processes.TERM);
        Processes.signal(pid, Processes.CONT);
        Moment deadline = Moment.in(PATIENCE);
        while (Processes.isAlive(pid, ticks)) {
            if (deadline.hasCome()) {
                Processes.signal(pid, Processes.KILL);
            }
            Poll.pause(5);
        }
    }

    /** Processes in the same set may be pinned to each other's cores. */
    private static Optional<String> cpuset(int pid) {
        return Disk.text(Path.of("/proc/" + pid + "/cpuset"));
    }

    /** The agent that last took the lock, if it lives and this process can see it. */
    private OptionalInt visiblePid() {
        String[] fields = Text.decode(workspace.locks().file().readFromStart(RECORD_BYTES))
                .strip()
                .split(" ", -1);
        return String.join(" ", fields).matches("\\d{1,9} \\d{1,18}")
                        && Processes.isAlive(Integer.parseInt(fields[0]), Long.parseLong(fields[1]))
                        && isRunning()
                ? OptionalInt.of(Integer.parseInt(fields[0]))
                : OptionalInt.empty();
    }

    private OptionalInt pid() {
        Moment deadline = Moment.in(2 * Units.SECOND);
        while (isRunning()) {
            OptionalInt pid = visiblePid();
            if (pid.isPresent()) {
                return pid;
            }
            if (deadline.hasCome()) {
                throw new StokerException(
                        "an agent runs where this process cannot see it, such as in another container");
            }
            Poll.pause(5);
        }
        return OptionalInt.empty();
    }

    /** An agent that replaces one started by hand leaves when idle, like any other that nobody asked for. */
    private void spawnAutomatic() {
        if (Handover.isActive()) {
            // This agent is leaving, and the next one gets the conditions of the command that starts it.
            Handover.declineIf(() -> !isRunning());
            return;
        }
        try {
            if (!isRunning() && AgentSettings.stored(workspace.localQueue()).mode() == AgentSettings.Mode.BY_HAND) {
                setMode(AgentSettings.Mode.AUTOMATIC);
            }
        } catch (StorageException e) {
            workspace.note(String.valueOf(e.getMessage()));
        }
        spawnIfAbsent(Cores.allowed());
    }

    /** The lock is taken here and handed to the child, so of many racing callers exactly one starts an agent. */
    private boolean spawnIfAbsent(List<Integer> cores) {
        try (ByteLocks lock = workspace.home().openLocks()) {
            if (!lock.tryLock(Home.AGENT_LOCK)) {
                return false;
            }
            Path log = workspace.home().agentLog();
            if (Disk.attributes(log).filter(file -> file.size() > LARGEST_LOG).isPresent()) {
                Disk.discard(log);
            }
            Map<String, String> environment = Self.javaEnvironment();
            environment.put("STOKER_HOME", OsPaths.text(workspace.home().directory()));
            environment.put("STOKER_BOARD", OsPaths.text(workspace.board().directory()));
            environment.remove(Address.VARIABLE);
            Map<String, String> own = new LinkedHashMap<>(environment);
            if (workspace.isLab()) {
                // The credentials go through a pipe, where `ps e` does not show them.
                environment.remove("PGPASSWORD");
                workspace.environmentWithCredentials().forEach(own::putIfAbsent);
            }
            Detached.spawn(workspace.home(), BackgroundAgent.mainClass(), environment, own, lock.file(), pid -> {
                Cores.pin(pid, cores);
                record(lock, pid);
                reapLater(pid);
            });
            return true;
        }
    }

    /** A long-lived caller would collect zombies. The pause spares a short one, as a thread in a C call delays the JVM's exit. */
    private static void reapLater(int pid) {
        Thread.ofPlatform().daemon().name("stoker-reaper").start(() -> {
            Poll.pause(Units.MINUTE);
            Processes.await(pid);
        });
    }

    private void configure(Flags flags) {
        AgentSettings before = AgentSettings.stored(workspace.localQueue());
        DeviceChoice named = flags.devices();
        DeviceChoice devices = before.devices();
        if (named != null || devices.isAny()) {
            DeviceChoice flag = Objects.requireNonNullElse(named, DeviceChoice.ANY);
            devices =
                    Admission.resolve(flag, workspace.environment(), Allocator.inventoryFor(flag, workspace.sampler()));
        }
        AgentSettings settings = new AgentSettings(
                devices,
                Objects.requireNonNullElse(flags.mostDevices(), before.mostDevices()),
                AgentSettings.Mode.BY_HAND);
        workspace.board();
        workspace.queue();
        store(() -> settings);
    }

    private void setMode(AgentSettings.Mode mode) {
        store(() -> AgentSettings.stored(workspace.localQueue()).in(mode));
    }

    private void store(Supplier<AgentSettings> settings) {
        workspace.localQueue().store(() -> settings.get().store(workspace.localQueue()));
    }
}
