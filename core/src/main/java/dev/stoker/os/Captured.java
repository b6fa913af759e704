package dev.stoker.os;

import dev.stoker.model.Text;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.Collectors;

/**
 * A helper program that has run to its end or to its deadline.
 *
 * @param code {@link #TIMED_OUT} if it had to be killed
 */
@SuppressWarnings("ArrayRecordComponent")
public record Captured(int code, byte[] stdout, String stderr) {
    public static final int TIMED_OUT = -2;

    private static final int CHUNK = 1 << 16;
    /** An agent must not run out of memory over a command that it serves, as it could for a large diff. */
    private static final int MOST_IN_AGENT = 8 << 20;

    /** The first argument is the program's path. */
    public static Captured run(List<String> arguments, Map<String, String> environment, long timeoutMillis) {
        Moment deadline = Moment.in(timeoutMillis);
        Fd.Pipe out = Fd.pipe(0);
        Fd.Pipe err = Fd.pipe(0);
        try (Fd outReader = out.reader();
                Fd errReader = err.reader()) {
            int pid;
            try (Fd outWriter = out.writer();
                    Fd errWriter = err.writer()) {
                pid = new Spawn(arguments, environment)
                        .pass(1, outWriter)
                        .pass(2, errWriter)
                        .start();
            }
            ByteArrayOutputStream stdout = new ByteArrayOutputStream();
            ByteArrayOutputStream stderr = new ByteArrayOutputStream();
            List<Fd> open = new ArrayList<>(List.of(outReader, errReader));
            OptionalInt code = OptionalInt.empty();
            while (code.isEmpty() && !deadline.hasCome()) {
                List<Fd> ready = Poll.ready(open, open.isEmpty() ? 1 : 100);
                for (Fd stream : ready) {
                    byte[] bytes = stream.read(CHUNK);
                    (stream.equals(outReader) ? stdout : stderr).writeBytes(bytes);
                    if (bytes.length == 0) {
                        open.remove(stream);
                    }
                }
                if (stdout.size() > MOST_IN_AGENT && Handover.isActive()) {
                    Processes.abandon(pid);
                    Handover.decline();
                }
                // A daemon that it started may keep the pipes open, so silence is reason enough to look.
                if (open.isEmpty() || ready.isEmpty()) {
                    code = Processes.tryReap(pid);
                }
            }
            if (code.isEmpty()) {
                Processes.abandon(pid);
            }
            // In an agent, a helper can inherit the mark of a task that starts just then, and be killed with it.
            if (code.orElse(0) > Processes.SIGNALLED) {
                Handover.decline();
            }
            for (Fd stream : Poll.ready(open, 0)) {
                (stream.equals(outReader) ? stdout : stderr).writeBytes(stream.read(CHUNK));
            }
            return new Captured(code.orElse(TIMED_OUT), stdout.toByteArray(), Text.decode(stderr.toByteArray()));
        }
    }

    public boolean succeeded() {
        return code == 0;
    }

    public String text() {
        return Text.decode(stdout);
    }

    /** What it said went wrong, on one line. */
    public String complaint() {
        String said = (stderr.isBlank() ? text() : stderr).strip();
        if (code == TIMED_OUT) {
            return "no answer in time";
        }
        return said.isEmpty() ? "exit " + code : said.lines().limit(3).collect(Collectors.joining("; "));
    }
}
