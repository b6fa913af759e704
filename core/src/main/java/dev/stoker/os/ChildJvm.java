package dev.stoker.os;

import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A JVM that makes calls which may hang or crash, and writes each reply as a line of JSON. It must leave when its
 * stdin ends, or at a deadline of its own, so that it does not linger after this process.
 */
public final class ChildJvm implements AutoCloseable {
    private final int pid;
    private final Fd requests;
    private final Fd replies;
    private final StringBuilder received = new StringBuilder();

    /** {@code command} is a main class and its arguments. */
    public ChildJvm(List<String> command, Map<String, String> variables, long mark) {
        this(command, variables, mark, List.of());
    }

    /** The child also keeps these descriptors open, and with them their locks. */
    public ChildJvm(List<String> command, Map<String, String> variables, long mark, List<Fd> kept) {
        List<String> words = new ArrayList<>(Self.java(command.getFirst()));
        words.addAll(1, List.of("-XX:+SuppressFatalErrorMessage", "-XX:-CreateCoredumpOnCrash"));
        words.addAll(command.subList(1, command.size()));
        Map<String, String> environment = new LinkedHashMap<>(Self.javaEnvironment());
        environment.putAll(variables);
        Fd.Pipe in = Fd.pipe(0);
        Fd.Pipe out = Fd.pipe(0);
        requests = in.writer();
        replies = out.reader();
        try (Fd stdin = in.reader();
                Fd stdout = out.writer()) {
            Spawn child = new Spawn(words, environment).pass(0, stdin).pass(1, stdout);
            for (int i = 0; i < kept.size(); i++) {
                child.pass(3 + i, kept.get(i));
            }
            pid = Marks.spawn(child, mark);
        } catch (StorageException e) {
            requests.close();
            replies.close();
            throw e;
        }
    }

    /** For the child. A driver may have left a line of its own unfinished. */
    public static void reply(Object json) {
        System.out.println("\n" + json);
    }

    public int pid() {
        return pid;
    }

    public void ask() {
        requests.write(new byte[1]);
    }

    /** Skips what a driver may print among the replies. */
    public String nextReply(long patience) {
        Moment deadline = Moment.in(patience);
        while (true) {
            int start = received.indexOf("\n{");
            int end = start < 0 ? -1 : received.indexOf("\n", start + 1);
            if (end >= 0) {
                String reply = received.substring(start, end);
                received.delete(0, end);
                return reply;
            }
            long left = deadline.remaining();
            if (left <= 0) {
                throw new StokerException("it gave no answer in " + Units.duration(patience));
            }
            if (!Poll.ready(List.of(replies), left).isEmpty()) {
                byte[] bytes = replies.read(1 << 16);
                if (bytes.length == 0) {
                    throw new StokerException("it crashed while being read");
                }
                received.append(Text.decode(bytes));
            }
        }
    }

    /** Kills the child without waiting for its end. */
    @Override
    public void close() {
        Processes.abandon(pid);
        requests.close();
        replies.close();
    }
}
