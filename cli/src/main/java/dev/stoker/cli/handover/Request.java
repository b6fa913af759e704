package dev.stoker.cli.handover;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Fd;
import dev.stoker.os.Handover;
import dev.stoker.os.Machine;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import dev.stoker.os.Rlimit;
import dev.stoker.os.Self;
import dev.stoker.service.home.Workspace;
import dev.stoker.view.Console;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A launcher that waits for an answer. It says only who it is; the rest is read from {@code /proc}, byte for byte.
 *
 * @param requestFd its descriptor of the agent's pipe, which it keeps open for as long as it waits
 * @param answerFd its descriptor of a pipe for the answer
 * @param words how many of its last arguments are Stoker's
 * @param terminalFd its copy of stdout if that is a terminal, or 0
 */
record Request(Fd requests, int pid, long startTicks, int requestFd, int answerFd, int words, int terminalFd) {
    private static final Pattern LINE =
            Pattern.compile("(\\d{1,9}) (\\d{1,18}) (\\d{1,9}) (\\d{1,9}) (\\d{1,9}) (\\d{1,9})");
    private static final Set<String> VERBS = Set.of("submit", "status");
    private static final Set<String> RIGHTS = Set.of("Uid", "Gid", "Groups", "CapEff");
    private static final int FILE_SIZE_LIMIT = 1;

    static Optional<Request> parse(String line, Fd requests) {
        Matcher fields = LINE.matcher(line);
        return fields.matches()
                ? Optional.of(new Request(
                        requests,
                        Integer.parseInt(fields.group(1)),
                        Long.parseLong(fields.group(2)),
                        Integer.parseInt(fields.group(3)),
                        Integer.parseInt(fields.group(4)),
                        Integer.parseInt(fields.group(5)),
                        Integer.parseInt(fields.group(6))))
                : Optional.empty();
    }

    void serve(Workspace agent, Listener.Dispatch dispatch) {
        if (!isWaiting()) {
            return;
        }
        try (Fd screen = terminalFd == 0 ? null : openTerminal()) {
            List<String> arguments = arguments();
            Self.Caller caller = caller();
            if (!VERBS.contains(arguments.getFirst()) || !isLikeAgent(caller.environment())) {
                throw new Handover.Declined();
            }
            Answer answer = new Answer();
            Console console = new Console(answer.stream(1), answer.stream(2), screen == null ? -1 : screen.number());
            new Handover(pid, startTicks, this::isWaiting).run(caller, () -> {
                int code = dispatch.execute(arguments, console, agent);
                // Every error is told by the command's own process, which may not even meet it.
                Handover.declineIf(() -> code != ExitCode.SUCCESS);
            });
            send(answer.bytes());
        } catch (IOException | RuntimeException | VirtualMachineError e) {
            decline();
        }
    }

    void decline() {
        send(Text.encode("declined\n"));
    }

    private boolean isWaiting() {
        try {
            return Files.isSameFile(own("fd/" + requestFd), requests.path()) && Processes.isAlive(pid, startTicks);
        } catch (IOException e) {
            return false;
        }
    }

    /** It never waits for the launcher, which starts its JVM if the answer is not whole in time. */
    private void send(byte[] answer) {
        try (Fd pipe = isWaiting() ? Fd.tryOpen(own("fd/" + answerFd), Fd.WRITE | Fd.NON_BLOCKING) : null) {
            // A launcher that has just given up may use the number for something else.
            if (pipe != null && isWaiting()) {
                pipe.makeRoom(answer.length);
                pipe.write(answer);
            }
        }
    }

    private List<String> arguments() throws IOException {
        List<String> all = Text.splitAtNul(Files.readAllBytes(own("cmdline")));
        return List.copyOf(all.subList(all.size() - words, all.size()));
    }

    private Self.Caller caller() throws IOException {
        Path directory = own("cwd").toRealPath();
        // A mount may have covered it since.
        if (!Files.isSameFile(directory, own("cwd"))) {
            throw new Handover.Declined();
        }
        return new Self.Caller(
                OsPaths.text(directory),
                Self.parseEnvironment(Files.readAllBytes(own("environ"))),
                Integer.parseInt(Machine.field(own("status"), "Umask:").orElseThrow(), 8));
    }

    /** Whether the agent may touch the same files and tells the same time. The launcher has compared the namespaces. */
    private boolean isLikeAgent(Map<String, String> environment) {
        return rights(pid).equals(rights(Self.pid()))
                && Disk.text(own("attr/current")).equals(Disk.text(Path.of("/proc/self/attr/current")))
                && Rlimit.read(pid, FILE_SIZE_LIMIT).orElseThrow().soft() == Rlimit.UNLIMITED
                && Stream.of("TZ", "LD_PRELOAD")
                        .allMatch(name -> Objects.equals(
                                environment.get(name), Self.environment().get(name)))
                && Disk.text(Path.of("/proc/sys/kernel/hostname"))
                        .orElse("")
                        .strip()
                        .equals(Machine.host());
    }

    private static List<String> rights(int process) {
        return Disk.text(Path.of("/proc/" + process + "/status"))
                .orElseThrow()
                .lines()
                .filter(line -> RIGHTS.contains(line.split(":", 2)[0]))
                .toList();
    }

    /** For its width. A name such as {@code /dev/tty} would lead to another terminal here. */
    private Fd openTerminal() {
        if (!Processes.openFile(pid, terminalFd).matches("/dev/(pts/|tty)[0-9]+")) {
            throw new Handover.Declined();
        }
        return Fd.open(own("fd/" + terminalFd), Fd.WRITE | Fd.NON_BLOCKING);
    }

    private Path own(String name) {
        return Path.of("/proc/" + pid + "/" + name);
    }
}
