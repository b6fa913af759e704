package dev.stoker.mps;

import dev.stoker.model.Attempt;
import dev.stoker.model.KeeperId;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.Fd;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import dev.stoker.os.Spawn;
import dev.stoker.process.Bash;
import dev.stoker.process.Watchdog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One user's daemon for one GPU, as agents see it: a private directory on the board. The daemon's supervisor keeps the
 * directory locked and reports in a file. Each attempt under the daemon has a ticket there, which counts for as long
 * as its keeper lives. No method waits for anything.
 */
final class Daemon {
    /** A socket's path holds 107 bytes, and the daemon adds names of its own. */
    private static final int LONGEST_PATH = 80;

    private static final int OTHERS_BITS = 0x3F;
    private static final Pattern NAME = Pattern.compile(".*/mps-\\d+-\\p{XDigit}{12}");
    private static final Pattern TICKET = Pattern.compile("(\\d{1,9})-(\\d{1,18})-\\d+");
    private static final Pattern ENDING = Pattern.compile("ending-(\\d{1,9})");

    private final String uuid;
    private final Path directory;

    Daemon(Path board, String uuid) {
        this.uuid = uuid;
        // Containers may share a board, but a daemon knows its clients by pid.
        String place = Text.digest(Text.encode(uuid + Machine.host() + pidNamespace()));
        directory = board.resolve("mps-" + Integer.toUnsignedString(Self.uid()) + "-" + place.substring(0, 12));
    }

    static boolean isPrivate(String pipeDirectory) {
        return NAME.matcher(pipeDirectory).matches();
    }

    /** The daemon numbers its one GPU 0, so only the UUID means the same to both sides. */
    Map<String, String> variables() {
        Map<String, String> variables = new LinkedHashMap<>();
        variables.put("CUDA_VISIBLE_DEVICES", uuid);
        variables.put(Mps.PIPES, OsPaths.text(directory));
        return variables;
    }

    void addTicket(Attempt attempt) {
        if (Text.encode(OsPaths.text(directory)).length > LONGEST_PATH) {
            throw new StorageException("the path of the board is too long for a socket; shorten STOKER_BOARD");
        }
        Disk.privateDirectory(directory);
        if (!isOwn()) {
            throw new StorageException(OsPaths.text(directory) + " is not a directory of yours alone");
        }
        Disk.privateDirectory(directory.resolve("tickets"));
        touch(ticket(attempt));
    }

    boolean hasTicket(Attempt attempt) {
        return isOwn() && Files.exists(ticket(attempt));
    }

    void removeTicket(Attempt attempt) {
        Disk.discard(ticket(attempt));
    }

    /** Also removes the tickets that have expired. */
    boolean isInUse() {
        boolean used = false;
        for (Path ticket : Disk.list(directory.resolve("tickets"))) {
            Matcher keeper = TICKET.matcher(String.valueOf(ticket.getFileName()));
            if (keeper.matches()
                    && Processes.isAlive(Integer.parseInt(keeper.group(1)), Long.parseLong(keeper.group(2)))) {
                used = true;
            } else {
                Disk.discard(ticket);
            }
        }
        return used;
    }

    /** Whether the daemon leaves as soon as it is idle, without waiting a moment for a next task. */
    void setHurry(boolean hurry) {
        if (hurry) {
            touch(directory.resolve("hurry"));
        } else {
            Disk.discard(directory.resolve("hurry"));
        }
    }

    boolean isInHurry() {
        return Files.exists(directory.resolve("hurry"));
    }

    boolean isSupervised() {
        try (Fd lock = Fd.tryOpen(directory, Fd.READ | Fd.NO_FOLLOW)) {
            return lock != null && !lock.tryLock(true);
        }
    }

    /** Starts a supervisor unless there is one, and says whether it did. */
    boolean launch(Path control, Map<String, String> taskEnvironment) {
        try (Fd lock = Fd.open(directory, Fd.READ | Fd.NO_FOLLOW)) {
            if (!lock.tryLock(true)) {
                return false;
            }
            Disk.discard(directory.resolve("state"));
            write(Watchdog.END_MPS_CLIENTS, DaemonScripts.endClients(control, directory));
            Map<String, String> environment = new LinkedHashMap<>(taskEnvironment);
            // One job's limits must not bind the next job, and another protocol has other commands.
            environment.keySet().removeIf(name -> name.startsWith("CUDA_MPS_"));
            environment.putAll(variables());
            environment.put("CUDA_MPS_LOG_DIRECTORY", OsPaths.text(directory));
            environment.merge("PATH", String.valueOf(control.getParent()), (path, first) -> first + ":" + path);
            List<String> command = List.of(
                    Bash.path(), "--norc", "-p", "-c", DaemonScripts.supervisor(control, directory), "stoker-mps");
            var _ = start(new Spawn(command, environment).pass(DaemonScripts.LOCK_FD, lock));
            return true;
        }
    }

    Report report() {
        Path file = directory.resolve("state");
        long at = writtenAt(file);
        return Report.parse(Disk.text(file).orElse(""), at);
    }

    /** Whether a GPU fault, or the end of the server or the daemon, has been seen since that time. */
    boolean wasHarmedSince(long wallMillis) {
        return writtenAt(directory.resolve("harmed")) > wallMillis;
    }

    /** Begins to end the GPU work of these processes. The result is above 0 if that failed. */
    Future<Integer> endClients(List<Integer> pids) {
        List<String> command = new ArrayList<>(
                List.of(Bash.path(), "--norc", "-p", OsPaths.text(directory.resolve(Watchdog.END_MPS_CLIENTS))));
        pids.forEach(pid -> command.add(pid.toString()));
        return start(new Spawn(command, Map.of()));
    }

    /** Meanwhile the server refuses new clients. */
    boolean isEndingClients() {
        return Disk.list(directory).stream()
                .map(file -> ENDING.matcher(String.valueOf(file.getFileName())))
                .filter(Matcher::matches)
                .flatMap(name -> Processes.stat(Integer.parseInt(name.group(1))).stream())
                .anyMatch(Processes.Stat::alive);
    }

    private Path ticket(Attempt attempt) {
        KeeperId keeper = attempt.location().keeper();
        return directory.resolve("tickets/" + keeper.pid() + "-" + keeper.startTicks() + "-" + attempt.id());
    }

    /** Anyone can take a name on the board. */
    boolean isOwn() {
        try {
            Map<String, Object> found =
                    Files.readAttributes(directory, "unix:uid,mode,isDirectory", LinkOption.NOFOLLOW_LINKS);
            return found.get("isDirectory") instanceof Boolean isDirectory
                    && isDirectory
                    && found.get("uid") instanceof Integer uid
                    && uid == Self.uid()
                    && found.get("mode") instanceof Integer mode
                    && (mode & OTHERS_BITS) == 0;
        } catch (IOException e) {
            return false;
        }
    }

    private void write(String name, String content) {
        Path file = directory.resolve(name);
        try {
            Path draft = Files.write(directory.resolve("draft"), Text.encode(content));
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw Errno.failure("write", file, e);
        }
    }

    private static void touch(Path file) {
        Fd.open(file, Fd.WRITE | Fd.CREATE).close();
    }

    private static long writtenAt(Path file) {
        return Disk.attributes(file)
                .map(found -> found.lastModifiedTime().toMillis())
                .orElse(0L);
    }

    /** The child carries no mark, even if the agent is itself a task. */
    private static Future<Integer> start(Spawn child) {
        int pid = Marks.spawn(child, Marks.NONE);
        return CompletableFuture.supplyAsync(
                () -> Processes.await(pid), Thread.ofPlatform().daemon().name("stoker-mps")::start);
    }

    private static String pidNamespace() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/ns/pid")).toString();
        } catch (IOException e) {
            return "";
        }
    }
}
