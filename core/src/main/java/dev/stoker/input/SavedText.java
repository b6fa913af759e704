package dev.stoker.input;

import dev.stoker.model.Text;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Turns text as editors save it into plain UTF-8. It may be UTF-16, and where files were joined, any line may start with
 * a byte-order mark.
 */
public final class SavedText {
    private static final byte[] MARK = "\uFEFF".getBytes(StandardCharsets.UTF_8);

    private final CodingErrorAction onError;
    private @Nullable CharsetDecoder utf16;
    private boolean begun;
    private boolean atLineStart = true;

    SavedText(CodingErrorAction onError) {
        this.onError = onError;
    }

    /** All of a small file, with its line ends as line feeds. */
    public static String decode(byte[] bytes) {
        byte[] text = new SavedText(CodingErrorAction.REPLACE).convert(ByteBuffer.wrap(bytes), true);
        return text == null ? "" : Text.decode(text).replaceAll("\r\n?", "\n");
    }

    /** Takes from {@code raw} what can be converted so far. Null if it is UTF-16 and cannot be read on. */
    byte @Nullable [] convert(ByteBuffer raw, boolean ended) {
        if (!begun && raw.hasRemaining() && (raw.get(0) & 0xFE) == 0xFE) {
            if (raw.remaining() == 1 && !ended) {
                return new byte[0];
            }
            boolean marked = raw.remaining() > 1 && (raw.get(0) ^ raw.get(1)) == 1;
            utf16 = marked ? StandardCharsets.UTF_16.newDecoder().onMalformedInput(onError) : null;
        }
        begun |= raw.hasRemaining();
        if (utf16 == null) {
            return withoutMarks(raw, ended);
        }
        CharBuffer chars = CharBuffer.allocate(raw.limit());
        boolean stuck = utf16.decode(raw, chars, ended).isError() && chars.position() == 0;
        return stuck ? null : withoutMarks(StandardCharsets.UTF_8.encode(chars.flip()), true);
    }

    private byte[] withoutMarks(ByteBuffer utf8, boolean whole) {
        byte[] bytes = new byte[utf8.remaining()];
        utf8.get(bytes);
        ByteArrayOutputStream text = new ByteArrayOutputStream(bytes.length);
        int kept = 0;
        int at = 0;
        while (at < bytes.length) {
            int length = Math.min(MARK.length, bytes.length - at);
            boolean mark = atLineStart && Arrays.equals(bytes, at, at + length, MARK, 0, length);
            if (mark && length == MARK.length) {
                text.write(bytes, kept, at - kept);
                at += length;
                kept = at;
            } else if (mark && !whole) {
                break;
            } else {
                atLineStart = bytes[at] == '\n' || bytes[at] == '\r';
                at++;
            }
        }
        text.write(bytes, kept, at - kept);
        utf8.position(utf8.position() - (bytes.length - at));
        return text.toByteArray();
    }
}
