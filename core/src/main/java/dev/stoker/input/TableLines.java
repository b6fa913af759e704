package dev.stoker.input;

import dev.stoker.model.Limits;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import java.nio.charset.Charset;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The lines of a table as text, whatever their encoding and line ends, with a look at the first of them. */
final class TableLines {
    private static final int SAMPLE_LINES = 1000;
    private static final int SAMPLE_CHARS = 2 * Limits.COMMAND_BYTES;

    private final TextInput input;
    private final Notes notes;
    private final byte[] bytes = new byte[Limits.COMMAND_BYTES];
    private final Deque<String> ahead = new ArrayDeque<>();
    private boolean afterReturn;
    private boolean begun;
    private boolean fenced;
    private int number;

    TableLines(TextInput input, Notes notes) {
        this.input = input;
        this.notes = notes;
    }

    /** The next lines from the first that is not blank, which {@link #next} will give again. */
    List<String> sample() {
        int chars = 0;
        while (ahead.size() < SAMPLE_LINES && chars < SAMPLE_CHARS) {
            String line = read();
            if (line == null) {
                break;
            }
            if (ahead.isEmpty() && line.isBlank()) {
                number++;
            } else {
                ahead.add(line);
                chars += line.length();
            }
        }
        return List.copyOf(ahead);
    }

    @Nullable
    String next() {
        String line = ahead.isEmpty() ? read() : ahead.remove();
        number += line == null ? 0 : 1;
        return line;
    }

    /** Of the line that {@link #next} gave last. */
    int number() {
        return number;
    }

    UsageException fault(int line, String complaint) {
        return input.fault(line, complaint);
    }

    private @Nullable String read() {
        int next = input.read(true);
        if (afterReturn && next == '\n') {
            next = input.read(true);
        }
        int length = 0;
        for (; next != TextInput.END && next != '\n' && next != '\r'; next = input.read(true)) {
            if (length == bytes.length) {
                throw fault(input.line(), "a row holds at most 128 KiB; put long values in files and list their paths");
            }
            bytes[length++] = (byte) next;
        }
        afterReturn = next == '\r';
        if (next == TextInput.END && length == 0) {
            return null;
        }
        String line = decode(length);
        input.countLine();
        return isFence(line) ? "" : line;
    }

    /** A table copied from Markdown brings its code fence along. */
    private boolean isFence(String line) {
        boolean fence = line.startsWith("```") && (fenced || !begun);
        fenced |= fence;
        begun |= !line.isBlank();
        return fence;
    }

    private String decode(int length) {
        String line = Text.decode(bytes, 0, length);
        if (!Text.hasRawBytes(line)) {
            // DOS programs end a file with this character.
            return line.equals("\u001A") ? "" : line;
        }
        line = new String(bytes, 0, length, Charset.forName("windows-1252"));
        if (line.indexOf('\uFFFD') >= 0) {
            throw fault(input.line(), "the text is neither UTF-8 nor Windows-1252; save the file as UTF-8");
        }
        notes.once("encoding", "line " + input.line() + " is not UTF-8; such lines were read as Windows-1252");
        return line;
    }
}
