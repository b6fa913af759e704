package dev.stoker.view;

import dev.stoker.model.Text;
import dev.stoker.process.LogFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Copies a log to stdout as it grows: byte for byte, except that a terminal gets only harmless escapes. */
public final class LogCopier {
    private static final int BLOCK = 1 << 16;
    private static final int ESCAPE = 0x1B;
    private static final int LONGEST_ESCAPE = 64;

    /** Colours, and the moves that progress bars make. */
    private static final Pattern HARMLESS = Pattern.compile("\\e\\[[0-9;:]*[mABGK]");

    private static final Pattern COMPLETE = Pattern.compile("(?s)\\e(\\[.*[@-~]|\\].*[\\a\\\\]|[^\\[\\]])|.*\n");

    private final Console console;
    private final boolean terminal;

    private final StringBuilder escape = new StringBuilder();
    private @Nullable LogFile log;
    private long position;
    private boolean midLine;

    public LogCopier(Console console) {
        this.console = console;
        terminal = console.stdoutStyle().terminal();
    }

    public void open(LogFile file, long from) {
        log = file;
        position = from;
    }

    /** Says whether there was anything new. */
    public boolean copyNew() {
        if (log == null) {
            return false;
        }
        long before = position;
        try (LogFile.Reader file = log.open()) {
            long end = file.size();
            // A task that writes to /dev/stdout with > starts its log afresh.
            position = end < position ? 0 : position;
            while (position < end && console.isOpen()) {
                byte[] bytes = file.read(position, position + BLOCK);
                if (bytes.length == 0) {
                    break;
                }
                position += bytes.length;
                midLine = bytes[bytes.length - 1] != '\n';
                write(bytes);
            }
        } catch (IOException notYetCreated) {
            return false;
        }
        console.flush();
        return position != before;
    }

    /** Lets what follows on a terminal start on a line of its own. */
    void endLine() {
        if (terminal && midLine) {
            console.line("");
            midLine = false;
        }
    }

    private void write(byte[] bytes) {
        if (!terminal) {
            console.write(bytes, bytes.length);
            return;
        }
        ByteArrayOutputStream kept = new ByteArrayOutputStream();
        for (byte next : bytes) {
            if (escape.isEmpty() && next != ESCAPE) {
                kept.write(next);
                continue;
            }
            escape.append((char) (next & 0xFF));
            if (escape.length() > LONGEST_ESCAPE || COMPLETE.matcher(escape).matches()) {
                kept.writeBytes(
                        Text.encode(HARMLESS.matcher(escape).matches() ? escape.toString() : next == '\n' ? "\n" : ""));
                escape.setLength(0);
            }
        }
        console.write(kept.toByteArray(), kept.size());
    }
}
