package dev.stoker.input;

import dev.stoker.model.Text;
import java.nio.charset.StandardCharsets;

/** A small text file as editors save it: with or without a byte-order mark, in UTF-8 or UTF-16, with any line ends. */
public final class SavedText {
    private SavedText() {}

    public static String decode(byte[] bytes) {
        boolean utf16 = bytes.length > 1 && (bytes[0] & 0xFE) == 0xFE && (bytes[1] & 0xFE) == 0xFE;
        return (utf16 ? new String(bytes, StandardCharsets.UTF_16) : Text.decode(bytes))
                .replaceFirst("^\uFEFF", "")
                .replaceAll("\r\n?", "\n");
    }
}
