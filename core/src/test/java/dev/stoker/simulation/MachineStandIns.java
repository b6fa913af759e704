package dev.stoker.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Attempt;
import dev.stoker.model.Inventory;
import dev.stoker.model.Origin;
import dev.stoker.model.Policy;
import dev.stoker.model.Units;
import dev.stoker.os.Fd;
import dev.stoker.os.Marks;
import dev.stoker.os.Poll;
import dev.stoker.os.Processes;
import dev.stoker.os.Spawn;
import dev.stoker.process.Journal;
import dev.stoker.process.Keeper;
import dev.stoker.process.Ports;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The process table, the scripts that the product starts, and the GPU driver. No real process is started or signalled. */
public final class MachineStandIns {
    private static final String OS = "dev.stoker.os.";

    private MachineStandIns() {}

    @Replaces(OS + "Machine")
    public static String boot() {
        return self().host.boot();
    }

    @Replaces(OS + "Machine")
    public static String host() {
        return self().host.name;
    }

    @Replaces(OS + "Machine")
    public static long memory() {
        return 64 * Units.GIB;
    }

    @Replaces(OS + "Machine")
    public static long freeMemory() {
        return 32 * Units.GIB;
    }

    @Replaces(OS + "Machine")
    public static long uptime() {
        return World.current().now();
    }

    @Replaces(OS + "load.Spare")
    public static long files() {
        return self().host.spareFiles;
    }

    @Replaces(OS + "load.Spare")
    public static long processes(long enough) {
        return enough;
    }

    @Replaces(OS + "Cores")
    public static List<Integer> allowed() {
        return List.of(0, 1);
    }

    @Replaces(OS + "Self")
    public static int pid() {
        return self().pid;
    }

    @Replaces(OS + "Processes")
    public static List<Integer> all() {
        return List.copyOf(self().host.processes.keySet());
    }

    @Replaces(OS + "Processes")
    public static Optional<Processes.Stat> stat(int pid) {
        return find(pid).map(found -> new Processes.Stat(pid, found.name, true, 1, found.group, found.session, pid));
    }

    @Replaces(OS + "Processes")
    public static int session(int pid) {
        return find(pid).map(process -> process.session).orElse(-1);
    }

    @Replaces(OS + "Processes")
    public static boolean signal(int pid, int signal) {
        World.current().exposed("a signal");
        List<SimProcess> targets = self().host.processes.values().stream()
                .filter(process -> process.pid == pid || process.group == -pid)
                .toList();
        targets.forEach(target -> target.signal(signal));
        return !targets.isEmpty();
    }

    /** The child is run to its end here, since the caller may hold a monitor. */
    @Replaces(OS + "Processes")
    public static int await(int pid) {
        for (World.Actor actor : World.current().actors) {
            while (actor.process().pid == pid && actor.process().isAlive() && actor.isReady()) {
                actor.act();
            }
        }
        assertThat(find(pid)).as("a child that is waited for, and will not end").isEmpty();
        return 0;
    }

    @Replaces(OS + "Processes")
    public static @Nullable Fd watch(int pid) {
        // Old kernels cannot do this.
        if (World.current().oneIn(4) || find(pid).isEmpty()) {
            return null;
        }
        Fd.Pipe pipe = Fd.pipe(0);
        find(pid).orElseThrow().own(pipe.writer());
        return self().own(pipe.reader());
    }

    @Replaces(OS + "Marks")
    public static void put(int pid, long mark) {
        World.current().exposed("marking a keeper");
        find(pid).ifPresent(process -> process.mark = mark);
    }

    @Replaces(OS + "Marks")
    public static boolean isDetached(int pid) {
        return false;
    }

    @Replaces(OS + "Marks")
    public static boolean setOwnChildrenApart() {
        return false;
    }

    @Replaces("dev.stoker.process.InheritedHold")
    public static long markOf(int pid) {
        return find(pid).map(process -> process.holdMark).orElse(Marks.NONE);
    }

    @Replaces(OS + "Processes")
    public static boolean isStopped(int pid) {
        return find(pid).filter(process -> process.stopped).isPresent();
    }

    @Replaces(OS + "Marks")
    public static long of(int pid) {
        return find(pid).map(process -> process.mark).orElse(Marks.NONE);
    }

    @Replaces(OS + "Marks")
    public static int spawn(Spawn watchdog, long mark) {
        return new WatchdogModel(self()).process().pid;
    }

    @Replaces(OS + "Spawn")
    public static Spawn pass(Spawn spawn, int number, Fd fd) {
        self().passing.put(number, fd);
        return spawn;
    }

    @Replaces(OS + "Spawn")
    public static int start(Spawn keeper) {
        World.current().exposed("starting a keeper");
        return Objects.requireNonNull(self().child).get().pid;
    }

    @Replaces(OS + "Poll")
    public static List<Fd> ready(List<Fd> watched, long timeout) {
        // Timers fire late. That is allowed, and saves most of the turns in which nothing happens.
        long lateness = timeout == 0 ? 0 : World.current().random.nextLong(400);
        World.current()
                .await(
                        Math.max(timeout, lateness),
                        () -> !Poll.ready(watched, 0).isEmpty());
        return Poll.ready(watched, 0);
    }

    /** Every wake-up is lost, which may only delay a request. */
    @Replaces(OS + "FileBell")
    public static @Nullable Fd listen(Path file) {
        return null;
    }

    @Replaces("dev.stoker.process.Keeper")
    public static Keeper start(
            Path journals,
            long mark,
            Origin origin,
            Map<String, String> environment,
            Fd hold,
            Fd beacon,
            Policy policy) {
        SimProcess agent = self();
        agent.child = () -> new KeeperModel(agent, Journal.in(journals, mark).file(), origin, environment).process();
        return Keeper.start(journals, mark, origin, environment, hold, beacon, policy);
    }

    @Replaces("dev.stoker.process.Keeper")
    public static boolean run(Keeper keeper, Attempt attempt, Keeper.Order order) {
        for (World.Actor actor : World.current().actors) {
            if (actor instanceof KeeperModel model
                    && model.process().pid == keeper.id().pid()) {
                model.order = new KeeperModel.Order(attempt, order.arguments(), order.variables());
            }
        }
        return keeper.run(attempt, order);
    }

    @Replaces("dev.stoker.process.Watchdog")
    public static long clock() {
        return World.current().now();
    }

    @Replaces("dev.stoker.process.Ports")
    public static int pick(Ports ports, Set<Integer> promised) {
        return IntStream.iterate(20_000, port -> port + 1)
                .filter(port -> !promised.contains(port))
                .findFirst()
                .orElseThrow();
    }

    @Replaces("dev.stoker.process.TaskProcesses")
    public static Map<Long, Long> residentBytes(Set<Long> marks, Set<Integer> keepers) {
        return Map.of();
    }

    @Replaces("dev.stoker.device.Probe")
    public static Optional<Object> installedReader() {
        return Optional.of("the simulated driver");
    }

    @Replaces("dev.stoker.device.ProbeClient")
    public static Inventory read(Object client) {
        Host host = self().host;
        Inventory inventory = host.inventory();
        World.current()
                .await(Math.max(2, host.driverHangsUntil - World.current().now()), () -> false);
        return inventory;
    }

    private static SimProcess self() {
        return World.current().self();
    }

    private static Optional<SimProcess> find(int pid) {
        return Optional.ofNullable(self().host.processes.get(pid));
    }
}
