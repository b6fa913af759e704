package dev.stoker.service.hold;

import dev.stoker.agent.Allocator;
import dev.stoker.agent.TaskEnvironment;
import dev.stoker.board.Post;
import dev.stoker.model.Command;
import dev.stoker.model.Inventory;
import dev.stoker.model.JobSettings;
import dev.stoker.model.Party;
import dev.stoker.model.Policy;
import dev.stoker.model.RunSettings;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Cores;
import dev.stoker.os.Fd;
import dev.stoker.os.Marks;
import dev.stoker.os.Moment;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.os.Processes;
import dev.stoker.os.Signals;
import dev.stoker.os.Spawn;
import dev.stoker.process.Bash;
import dev.stoker.process.Keeper;
import dev.stoker.process.TaskProcesses;
import dev.stoker.service.admission.Admission;
import dev.stoker.service.home.AgentSettings;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.submit.Submission;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;

/** {@code stoker exec}: one program on the caller's terminal, with devices held until all its processes are gone. */
public final class Exec {
    private static final long STRAY_GRACE = 5 * Units.SECOND;

    private final Workspace workspace;
    private final long mark = Marks.fresh();

    public Exec(Workspace workspace) {
        this.workspace = workspace;
    }

    /** Returns the program's exit code. */
    public int run(RunSettings terms, List<String> arguments) {
        Path program = Submission.findProgram(arguments.getFirst(), workspace.environment());
        Admission admission = Admission.of(workspace, terms, AgentSettings.DEFAULT, workspace.environment());
        if (admission.terms().policy().has(Policy.Trait.CPU_STANDS_IN)) {
            workspace.note("no GPU driver was found, so the program runs on the CPU");
        }
        Grant grant;
        try (Allocator allocator = workspace.allocator()) {
            Party party = allocator.party(
                    "exec " + program.getFileName(), terms.policy().has(JobSettings.URGENT));
            DeviceWaiter.Manner manner = new DeviceWaiter.Manner(
                    party, true, !admission.terms().devices().isAny());
            grant = DeviceWaiter.acquire(workspace, allocator, admission, manner, mark);
        }
        workspace.sampler().close();
        try {
            return supervise(start(program, arguments, grant, admission.inventory()), grant.post());
        } finally {
            endStrays();
            grant.post().remove();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private int start(Path program, List<String> arguments, Grant grant, Inventory inventory) {
        boolean shares =
                !grant.place().devices().isEmpty() && !grant.place().booking().isExclusive();
        Map<String, String> environment = TaskEnvironment.base(
                shares ? TaskEnvironment.forSharing(workspace.environment()) : workspace.environment(),
                grant.place().devices());
        environment.putAll(
                TaskEnvironment.ofPlace(environment, grant.place(), grant.hold().port(), inventory));
        Command.Argv command = new Command.Argv(arguments)
                .fill(Map.of(
                        "gpu",
                        Inventory.ids(grant.place().devices()),
                        "port",
                        Integer.toString(grant.hold().port())));
        if (!grant.place().booking().cpus().isEmpty()) {
            Cores.pin(0, grant.place().booking().cpus());
        }
        CompletableFuture<Integer> pid = new CompletableFuture<>();
        // A terminal sends its keys' signals to the program itself.
        boolean hasTerminal = Processes.isInForeground();
        Signals.on(
                signal -> pid.thenAccept(child -> {
                    if (!hasTerminal || signal != Processes.INT) {
                        Processes.signal(child, signal);
                    }
                }),
                "INT",
                "TERM",
                "HUP");
        List<String> words = new ArrayList<>(command.arguments());
        boolean needsShell = isBareScript(program);
        if (needsShell) {
            words.set(0, OsPaths.text(program));
            words.addFirst(Bash.path());
        }
        Spawn spawn = new Spawn(words, environment)
                .program(needsShell ? OsPaths.of(Bash.path()) : program)
                .attached()
                .pass(Keeper.HOLD_FD, grant.post().fd())
                .pass(Keeper.BEACON_FD, grant.post().beaconFd());
        pid.complete(Marks.spawn(spawn, mark));
        return pid.join();
    }

    /** Text without a first line that names its interpreter, which a shell would run and the kernel will not. */
    private static boolean isBareScript(Path program) {
        try (InputStream in = Files.newInputStream(program)) {
            String start = Text.decode(in.readNBytes(80));
            return !start.startsWith("#!") && start.indexOf('\0') < 0;
        } catch (IOException executeOnly) {
            return false;
        }
    }

    private static int supervise(int pid, Post post) {
        try (Fd exit = Processes.watch(pid)) {
            while (true) {
                Poll.ready(exit == null ? List.of() : List.of(exit), exit == null ? 100 : Units.SECOND);
                OptionalInt code = Processes.tryReap(pid);
                if (code.isPresent()) {
                    return code.getAsInt();
                }
                try {
                    post.renew(System.currentTimeMillis());
                } catch (StorageException e) {
                    // The program matters more than its entry, which is tried again in a moment.
                }
            }
        }
    }

    private void endStrays() {
        TaskProcesses family = TaskProcesses.marked(mark);
        Moment killAt = Moment.in(STRAY_GRACE);
        boolean any = family.signal(Processes.TERM);
        while (any) {
            Poll.pause(20);
            any = !killAt.hasCome() ? !family.members().isEmpty() : family.signal(Processes.KILL);
        }
    }
}
