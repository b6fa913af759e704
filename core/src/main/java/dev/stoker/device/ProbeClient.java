package dev.stoker.device;

import dev.stoker.json.Json;
import dev.stoker.model.Inventory;
import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Fd;
import dev.stoker.os.Machine;
import dev.stoker.os.Marks;
import dev.stoker.os.Poll;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import dev.stoker.os.Spawn;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Starts a {@link Probe} when there is none, and asks it with a deadline. */
final class ProbeClient implements AutoCloseable {
    private static final long DEADLINE = 20 * Units.SECOND;

    private volatile @Nullable Child child;
    private volatile boolean asking;

    private record Child(int pid, Fd requests, Fd replies) {}

    Inventory read() {
        Child probe = child != null ? child : start();
        child = probe;
        asking = true;
        try {
            probe.requests.write(new byte[1]);
            Json reply = Json.parse(nextReply(probe));
            if (reply.has("error")) {
                throw new DriverException(reply.string("error"));
            }
            return InventoryJson.inventory(reply);
        } catch (StokerException e) {
            close();
            throw new DriverException(String.valueOf(e.getMessage()));
        } finally {
            asking = false;
        }
    }

    @Override
    public void close() {
        interrupt();
        Child probe = child;
        child = null;
        if (probe != null) {
            Processes.abandon(probe.pid);
            probe.requests.close();
            probe.replies.close();
        }
    }

    /** Makes a read in another thread fail at once. */
    void interrupt() {
        Child probe = child;
        if (probe != null) {
            if (asking) {
                Probe.killHelpers(probe.pid);
            }
            Processes.signal(-probe.pid, Processes.KILL);
        }
    }

    /** Skips what a driver may print among the replies. */
    private static String nextReply(Child probe) {
        long deadline = Machine.monotonicMillis() + DEADLINE;
        StringBuilder received = new StringBuilder();
        while (true) {
            int start = received.indexOf("\n{");
            int end = start < 0 ? -1 : received.indexOf("\n", start + 1);
            if (end >= 0) {
                return received.substring(start, end);
            }
            long left = deadline - Machine.monotonicMillis();
            if (left <= 0) {
                throw new DriverException("it gave no answer in " + Units.duration(DEADLINE));
            }
            if (!Poll.ready(List.of(probe.replies), left).isEmpty()) {
                byte[] bytes = probe.replies.read(1 << 16);
                if (bytes.length == 0) {
                    throw new DriverException("it crashed while being read");
                }
                received.append(Text.decode(bytes));
            }
        }
    }

    private static Child start() {
        List<String> command = new ArrayList<>(Self.java(Probe.class.getName()));
        command.addAll(1, List.of("-XX:+SuppressFatalErrorMessage", "-XX:-CreateCoredumpOnCrash"));
        Fd.Pipe requests = Fd.pipe(0);
        Fd.Pipe replies = Fd.pipe(0);
        try (Fd stdin = requests.reader();
                Fd stdout = replies.writer()) {
            // Unmarked, or a keeper started at this moment would lend it its mark, and its task's end would kill it.
            int pid = Marks.spawn(
                    new Spawn(command, Self.javaEnvironment()).pass(0, stdin).pass(1, stdout), Marks.NONE);
            return new Child(pid, requests.writer(), replies.reader());
        } catch (StorageException e) {
            requests.writer().close();
            replies.reader().close();
            throw e;
        }
    }
}
