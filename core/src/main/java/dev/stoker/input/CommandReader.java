package dev.stoker.input;

import dev.stoker.model.Limits;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import java.io.InputStream;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a bash command per line from a file or a pipe, each as soon as its line ends. The caller closes the stream. */
public final class CommandReader {
    /** Room for a backslash and a carriage return, which are then dropped. */
    private static final int SLACK = 2;

    /** Each task waits for the background jobs of its own line, so this has nothing to wait for. */
    private static final Pattern BARE_WAIT = Pattern.compile("\\s*wait(\\s*;)?(\\s+#.*)?\\s*");

    private static final byte DOS_END_OF_FILE = 0x1A;
    private static final byte ESCAPE = 0x1B;

    private final TextInput input;
    private final Watcher watcher;
    private final Quoting quoting = new Quoting();
    private final byte[] command = new byte[Limits.COMMAND_BYTES + SLACK];
    private int length;
    private int lineStart;
    private int firstLine = 1;
    private boolean endedAtReturn;
    private boolean unixLines;
    private @Nullable String ready;
    private @Nullable UsageException failure;

    /** Sees each line with its number as it is read. It may refuse the input with a {@link UsageException}. */
    public interface Watcher {
        default void command(int number, String text) {}

        default void comment(int number, String text) {}
    }

    public CommandReader(InputStream in, String name) {
        this(in, name, new Watcher() {});
    }

    public CommandReader(InputStream in, String name, Watcher watcher) {
        input = new TextInput(in, name);
        this.watcher = watcher;
    }

    /** The next command, or null at the end of the input. */
    public @Nullable String next() {
        advance(true);
        String next = ready;
        if (next == null && failure != null) {
            throw failure;
        }
        ready = null;
        return next;
    }

    /** Whether {@link #next} will give a command without blocking. A fault that lies ahead is left for it to throw. */
    public boolean hasBuffered() {
        advance(false);
        return ready != null;
    }

    private void advance(boolean mayBlock) {
        try {
            while (ready == null && failure == null) {
                int next = input.read(mayBlock);
                if (next == TextInput.END && length > 0) {
                    endLine();
                    endCommand();
                }
                if (next < 0) {
                    return;
                }
                accept((byte) next);
            }
        } catch (UsageException e) {
            failure = e;
        }
    }

    private void accept(byte next) {
        boolean afterReturn = endedAtReturn;
        endedAtReturn = false;
        if (next == '\n') {
            if (!afterReturn) {
                unixLines |= length == lineStart || command[length - 1] != '\r';
                endLine();
            }
        } else if (next == '\r' && returnEndsLine()) {
            endedAtReturn = true;
            endLine();
        } else {
            append(next);
        }
    }

    /** In quotes, or in a file of Unix lines, a lone carriage return is the user's own byte. */
    private boolean returnEndsLine() {
        if (unixLines) {
            return false;
        }
        quoting.follow(command, length);
        return !quoting.inQuotes() || command[length - 1] == '\\';
    }

    private void append(byte next) {
        if (length == command.length) {
            if (holdsCommand()) {
                throw Limits.commandTooLong(input.place(firstLine));
            }
            if (firstVisible() < length) {
                return;
            }
            clear();
        }
        command[length++] = next;
    }

    private void endLine() {
        input.countLine();
        if (length > lineStart && command[length - 1] == '\r') {
            length--;
        }
        if (length > lineStart && command[length - 1] == '\\' && continues()) {
            lineStart = length;
        } else {
            endCommand();
        }
    }

    private boolean continues() {
        quoting.follow(command, length);
        if (quoting.joinsNextLine()) {
            quoting.dropBackslash();
            length--;
            return true;
        }
        if (quoting.keepsNextLine()) {
            append((byte) '\n');
            return true;
        }
        return false;
    }

    private void endCommand() {
        if (holdsCommand()) {
            if (length > Limits.COMMAND_BYTES) {
                throw Limits.commandTooLong(input.place(firstLine));
            }
            if (command[firstVisible()] == ESCAPE) {
                throw input.fault(
                        firstLine, "starts with a terminal's colour code; write the file again with colours off");
            }
            String text = Text.decode(command, 0, length);
            watcher.command(firstLine, text);
            ready = BARE_WAIT.matcher(text).matches() ? null : text;
        } else if (length > 0 && command[0] == '#') {
            watcher.comment(firstLine, Text.decode(command, 0, length));
        }
        clear();
        firstLine = input.line();
    }

    private void clear() {
        length = 0;
        lineStart = 0;
        quoting.reset();
    }

    private boolean holdsCommand() {
        int first = firstVisible();
        return first < length && command[first] != '#';
    }

    private int firstVisible() {
        int first = 0;
        while (first < length && isBlank(command[first])) {
            first++;
        }
        return first;
    }

    private static boolean isBlank(byte b) {
        return b == ' ' || (b >= '\t' && b <= '\r') || b == DOS_END_OF_FILE;
    }
}
