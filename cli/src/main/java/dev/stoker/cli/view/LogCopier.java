package dev.stoker.cli.view;

import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Copies a log to stdout as it grows: byte for byte, except that a terminal gets only harmless escapes. */
public final class LogCopier {
    private static final int ESCAPE = 0x1B;
    private static final int LONGEST_ESCAPE = 64;

    /** Colours, and the moves that progress bars make. */
    private static final Pattern HARMLESS = Pattern.compile("\\e\\[[0-9;:]*[mABGK]");

    private static final Pattern COMPLETE = Pattern.compile("(?s)\\e(\\[.*[@-~]|\\].*[\\a\\\\]|[^\\[\\]])|.*\n");

    private final Console console;
    private final boolean terminal;
    private final byte[] buffer = new byte[1 << 16];
    private final StringBuilder escape = new StringBuilder();
    private @Nullable Path log;
    private long position;
    private boolean midLine;

    public LogCopier(Console console) {
        this.console = console;
        terminal = console.stdoutStyle().terminal();
    }

    public void open(String path, long from) {
        log = OsPaths.of(path);
        position = from;
    }

    public void openAtEnd(String path) {
        open(
                path,
                Disk.attributes(OsPaths.of(path)).map(BasicFileAttributes::size).orElse(0L));
    }

    /** Says whether there was anything new. */
    public boolean copyNew() {
        if (log == null) {
            return false;
        }
        long before = position;
        try (FileChannel file = FileChannel.open(log)) {
            long end = file.size();
            // A task that writes to /dev/stdout with > starts its log afresh.
            position = end < position ? 0 : position;
            while (position < end && console.isOpen()) {
                int count = file.read(ByteBuffer.wrap(buffer), position);
                if (count <= 0) {
                    break;
                }
                position += count;
                midLine = buffer[count - 1] != '\n';
                write(count);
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

    private void write(int count) {
        if (!terminal) {
            console.write(buffer, count);
            return;
        }
        ByteArrayOutputStream kept = new ByteArrayOutputStream();
        for (int i = 0; i < count; i++) {
            if (escape.isEmpty() && buffer[i] != ESCAPE) {
                kept.write(buffer[i]);
                continue;
            }
            escape.append((char) (buffer[i] & 0xFF));
            if (escape.length() > LONGEST_ESCAPE || COMPLETE.matcher(escape).matches()) {
                kept.writeBytes(Text.encode(
                        HARMLESS.matcher(escape).matches() ? escape.toString() : buffer[i] == '\n' ? "\n" : ""));
                escape.setLength(0);
            }
        }
        console.write(kept.toByteArray(), kept.size());
    }
}
