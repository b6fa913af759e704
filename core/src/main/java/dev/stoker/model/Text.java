package dev.stoker.model;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/**
 * Text as the operating system sees it. Bytes are read as UTF-8, and a byte that is not valid there becomes a lone
 * surrogate (U+DC80 to U+DCFF), so every byte string survives a round trip under any locale.
 */
public final class Text {
    private static final int ESCAPE_BASE = 0xDC00;
    private static final char REPLACEMENT = '\uFFFD';

    private Text() {}

    public static String decode(byte[] bytes) {
        return decode(bytes, 0, bytes.length);
    }

    public static String decode(byte[] bytes, int offset, int length) {
        String plain = new String(bytes, offset, length, StandardCharsets.UTF_8);
        if (plain.indexOf(REPLACEMENT) < 0) {
            return plain;
        }
        CharsetDecoder decoder = StandardCharsets.UTF_8.newDecoder();
        ByteBuffer in = ByteBuffer.wrap(bytes, offset, length);
        CharBuffer out = CharBuffer.allocate(length);
        while (decoder.decode(in, out, true).isError()) {
            out.put((char) (ESCAPE_BASE + (in.get() & 0xFF)));
        }
        return out.flip().toString();
    }

    public static byte[] encode(String text) {
        if (!hasRawBytes(text)) {
            return text.getBytes(StandardCharsets.UTF_8);
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        text.codePoints().forEach(point -> {
            if (isRawByte(point)) {
                out.write(point - ESCAPE_BASE);
            } else {
                out.writeBytes(Character.toString(point).getBytes(StandardCharsets.UTF_8));
            }
        });
        return out.toByteArray();
    }

    /** The strings of a block in which each one ends with a NUL byte. */
    public static List<String> splitAtNul(byte[] block) {
        List<String> strings = new ArrayList<>();
        int start = 0;
        for (int i = 0; i < block.length; i++) {
            if (block[i] == 0) {
                strings.add(decode(block, start, i - start));
                start = i + 1;
            }
        }
        return strings;
    }

    public static boolean hasRawBytes(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (isRawByte(text.charAt(i)) && (i == 0 || !Character.isHighSurrogate(text.charAt(i - 1)))) {
                return true;
            }
        }
        return false;
    }

    /** Valid Unicode, for readers that accept nothing else. */
    public static String wellFormed(String text) {
        return hasRawBytes(text) ? new String(encode(text), StandardCharsets.UTF_8) : text;
    }

    /** One line that cannot steer a terminal. */
    public static String printable(String text) {
        StringBuilder out = new StringBuilder();
        wellFormed(text).codePoints().forEach(point -> {
            boolean reordersText = (point >= 0x202A && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
            if (point == '\n') {
                out.append("\\n");
            } else if (point == '\t') {
                out.append(' ');
            } else {
                out.appendCodePoint(Character.isISOControl(point) || reordersText ? '?' : point);
            }
        });
        return out.toString();
    }

    public static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    /** A short, stable name for some content. */
    public static String digest(byte[] content) {
        return HexFormat.of().formatHex(sha256().digest(content), 0, 12);
    }

    public static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    private static boolean isRawByte(int point) {
        return point >= ESCAPE_BASE + 0x80 && point <= ESCAPE_BASE + 0xFF;
    }
}
