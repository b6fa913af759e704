package dev.stoker.view;

import dev.stoker.model.StokerException;
import dev.stoker.model.Text;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Data goes to stdout, and progress and messages to stderr. A reader that has gone away ends nothing. */
public final class Console {
    private final OutputStream out;
    private final OutputStream err;
    private final int screen;
    private volatile @Nullable IOException failure;

    public Console() {
        this(new FileOutputStream(FileDescriptor.out), new FileOutputStream(FileDescriptor.err));
    }

    /** For a verb that runs inside a process whose own streams are pipes. */
    public Console(OutputStream out, OutputStream err) {
        this(out, err, 1);
    }

    /** {@code screen} is the descriptor that says whether stdout is a terminal, and how wide. */
    public Console(OutputStream out, OutputStream err, int screen) {
        this.screen = screen;
        this.out = new BufferedOutputStream(out, 1 << 16);
        this.err = err;
    }

    public Style stdoutStyle() {
        return Style.of(screen);
    }

    public Style stderrStyle() {
        return Style.of(2);
    }

    /** Writes a line of data as it is, and says whether anyone still reads. */
    public boolean line(String text) {
        return write(text + "\n");
    }

    public boolean write(String text) {
        byte[] bytes = Text.encode(text);
        return write(bytes, bytes.length);
    }

    public boolean write(byte[] bytes, int length) {
        try {
            if (failure == null) {
                out.write(bytes, 0, length);
            }
        } catch (IOException e) {
            failure = e;
        }
        return failure == null;
    }

    public boolean isOpen() {
        return failure == null;
    }

    public void flush() {
        try {
            if (failure == null) {
                out.flush();
            }
        } catch (IOException e) {
            failure = e;
        }
    }

    /** Fails if data was lost for another reason than a closed pipe, such as a full disk. */
    public void finish() {
        flush();
        IOException lost = failure;
        if (lost != null && !String.valueOf(lost.getMessage()).contains("Broken pipe")) {
            throw new StokerException("cannot write to stdout: " + lost.getMessage(), lost);
        }
    }

    /** A message that may hold anyone's text. */
    public void note(String message) {
        say(noteText(message));
    }

    /** A line on stderr that is already safe to show. */
    public void say(String text) {
        draw(text + "\n");
    }

    static String noteText(String message) {
        return "stoker: " + message.lines().map(Text::printable).collect(Collectors.joining("\n"));
    }

    void draw(String text) {
        flush();
        try {
            err.write(Text.encode(text));
        } catch (IOException e) {
            // There is nowhere left to report it.
        }
    }
}
