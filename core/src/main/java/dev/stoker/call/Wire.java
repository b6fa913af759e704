package dev.stoker.call;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Values as bytes. Setting up Java serialization takes a new JVM as long as its own start, so the plainest values do
 * without it.
 */
public final class Wire {
    /** The first byte of Java's own streams. */
    private static final byte SERIALIZED = (byte) 0xAC;

    private static final int LONGEST_PLAIN_TEXT = 1 << 20;

    private Wire() {}

    /** Adds the classes that it meets to {@code seen}. */
    public static byte[] write(@Nullable Object value, Set<Class<?>> seen) throws IOException {
        byte[] plain = plain(value);
        return plain != null
                ? plain
                : Serial.write(value, object -> {
                    if (object instanceof Class<?> type) {
                        seen.add(type);
                    }
                });
    }

    /** Looks for classes in each loader in turn, and then where Stoker's own are. */
    public static @Nullable Object read(byte[] bytes, List<ClassLoader> loaders)
            throws IOException, ClassNotFoundException {
        return bytes[0] == SERIALIZED ? Serial.read(bytes, loaders) : readPlain(ByteBuffer.wrap(bytes));
    }

    /** Null for a value that needs serialization. A switch on types would cost the time that this saves. */
    @SuppressWarnings("IfChainToSwitch")
    static byte @Nullable [] plain(@Nullable Object value) {
        if (value == null) {
            return number('N', 0);
        } else if (value instanceof Integer number) {
            return number('I', number);
        } else if (value instanceof Long number) {
            return number('J', number);
        } else if (value instanceof Boolean truth) {
            return number('Z', truth ? 1 : 0);
        } else if (value instanceof Float number) {
            return number('F', Float.floatToRawIntBits(number));
        } else if (value instanceof Double number) {
            return number('D', Double.doubleToRawLongBits(number));
        } else if (value instanceof String text && text.length() <= LONGEST_PLAIN_TEXT) {
            ByteBuffer bytes =
                    ByteBuffer.allocate(1 + Long.BYTES + 2 * text.length()).put(number('T', text.length()));
            bytes.asCharBuffer().put(text);
            return bytes.array();
        }
        return null;
    }

    static @Nullable Object readPlain(ByteBuffer in) throws IOException {
        byte tag = in.get();
        long number = in.getLong();
        return switch (tag) {
            case 'N' -> null;
            case 'I' -> Integer.valueOf((int) number);
            case 'J' -> Long.valueOf(number);
            case 'Z' -> Boolean.valueOf(number != 0);
            case 'F' -> Float.valueOf(Float.intBitsToFloat((int) number));
            case 'D' -> Double.valueOf(Double.longBitsToDouble(number));
            case 'T' -> {
                char[] text = new char[(int) number];
                in.asCharBuffer().get(text);
                in.position(in.position() + 2 * text.length);
                yield new String(text);
            }
            default -> throw new IOException("a value of an unknown kind");
        };
    }

    private static byte[] number(char tag, long value) {
        return ByteBuffer.allocate(1 + Long.BYTES)
                .put((byte) tag)
                .putLong(value)
                .array();
    }
}
