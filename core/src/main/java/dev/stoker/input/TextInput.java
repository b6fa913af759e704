package dev.stoker.input;

import dev.stoker.model.Limits;
import dev.stoker.model.Text;
import dev.stoker.model.UsageException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;

/** The bytes of a text file, one at a time, as plain UTF-8. It refuses binary and oversized input. */
final class TextInput {
    static final int END = -1;
    static final int NOT_YET = -2;

    private static final int CHUNK = 64 * 1024;
    private static final String COMPRESSED = "is compressed; unpack it first";

    /** No signature holds a line end, so waiting for the rest of one never holds back a line. */
    private static final List<Signature> SIGNATURES = List.of(
            new Signature("\u001F\u008B", COMPRESSED),
            new Signature("(\u00B5/\u00FD", COMPRESSED),
            new Signature("\u00FD7zXZ", COMPRESSED),
            new Signature("BZh91AY", COMPRESSED),
            new Signature("PK\3\4", "is a zip archive or a workbook (xlsx, ods); unpack it, or save it as CSV or text"),
            new Signature("\u00D0\u00CF\u0011\u00E0", "is an Office file (xls, doc); save it as CSV or text"),
            new Signature("{\\rtf", "is a rich text document; save it as plain text"),
            new Signature("\177ELF", "is a program, not text; to run a program, put -- before it"),
            new Signature("\u0089PNG", "is an image; give a text file"),
            new Signature("\u00FF\u00D8\u00FF", "is an image; give a text file"),
            new Signature("%PDF-", "is a PDF document; give a text file"));

    private record Signature(String start, String complaint) {}

    private final InputStream in;
    private final String name;
    private final long mostBytes;
    private final ByteBuffer raw = ByteBuffer.allocate(CHUNK);
    private final SavedText saved = new SavedText(CodingErrorAction.REPORT);
    private boolean recognised;
    private boolean ended;
    private long bytesRead;
    private byte[] text = new byte[0];
    private int position;
    private int limit;
    private int line = 1;

    TextInput(InputStream in, String name) {
        this(in, name, Limits.INPUT_BYTES);
    }

    TextInput(InputStream in, String name, long mostBytes) {
        this.mostBytes = mostBytes;
        this.in = in;
        this.name = name;
    }

    /** The next byte, {@link #END}, or {@link #NOT_YET} if it would have to block and may not. */
    int read(boolean mayBlock) {
        while (position == limit) {
            if (ended) {
                return END;
            }
            if (!receive(mayBlock)) {
                return NOT_YET;
            }
            if (recognised || recognise()) {
                convert();
            }
        }
        int next = text[position++] & 0xFF;
        if (next == 0) {
            throw fault(line, "has a NUL byte, so the file is binary or in an unknown encoding; give text in UTF-8");
        }
        return next;
    }

    int line() {
        return line;
    }

    /** What ends a line is for the caller to say. */
    void countLine() {
        line++;
    }

    String place(int lineNumber) {
        return Text.printable(name) + ", line " + lineNumber;
    }

    UsageException fault(int lineNumber, String complaint) {
        return new UsageException(place(lineNumber) + ": " + complaint);
    }

    UsageException fault(String complaint) {
        return new UsageException(Text.printable(name) + ": " + complaint);
    }

    private boolean receive(boolean mayBlock) {
        int wanted = mayBlock ? raw.remaining() : Math.min(raw.remaining(), available());
        if (wanted <= 0) {
            return false;
        }
        try {
            int count = in.read(raw.array(), raw.position(), wanted);
            ended = count < 0;
            raw.position(raw.position() + Math.max(0, count));
            bytesRead += Math.max(0, count);
        } catch (IOException e) {
            String cause = Objects.requireNonNullElse(e.getMessage(), "input/output error");
            throw new UsageException("cannot read " + Text.printable(name) + ": " + cause, e);
        }
        if (bytesRead > mostBytes) {
            throw fault(line, "an input file holds at most 1 GiB; split it");
        }
        return true;
    }

    /** Some streams over pipes cannot tell, and a real failure shows at the next read. */
    private int available() {
        try {
            return in.available();
        } catch (IOException _) {
            return 0;
        }
    }

    /** Whether the first bytes are enough to know the kind of file. */
    private boolean recognise() {
        String start = new String(raw.array(), 0, Math.min(raw.position(), 16), StandardCharsets.ISO_8859_1);
        boolean undecided = false;
        for (Signature signature : SIGNATURES) {
            if (start.startsWith(signature.start)) {
                throw fault(1, "the file " + signature.complaint);
            }
            undecided |= signature.start.startsWith(start);
        }
        recognised = ended || !undecided;
        return recognised;
    }

    private void convert() {
        byte[] converted = saved.convert(raw.flip(), ended);
        if (converted == null) {
            throw fault(line, "the file begins as UTF-16 but does not go on so; save all of it as UTF-8");
        }
        raw.compact();
        text = converted;
        position = 0;
        limit = text.length;
    }
}
