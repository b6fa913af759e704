package dev.stoker.input;

import dev.stoker.model.Text;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.Objects;

/** Streams for the readers' tests. */
final class Fixtures {
    private Fixtures() {}

    static InputStream sample(String name) {
        return Objects.requireNonNull(Fixtures.class.getResourceAsStream("/inputs/" + name), name);
    }

    static InputStream stream(String text) {
        return new ByteArrayInputStream(Text.encode(text));
    }

    /** Gives a byte per read, so that every mark, character and line end is split. */
    static InputStream trickle(byte[] bytes) {
        return new ByteArrayInputStream(bytes) {
            @Override
            public synchronized int read(byte[] buffer, int offset, int length) {
                return super.read(buffer, offset, 1);
            }
        };
    }

    static InputStream endless(String start, String repeated) {
        byte[] head = Text.encode(start);
        byte[] block = Text.encode(repeated.repeat(1 + 4096 / repeated.length()));
        return new InputStream() {
            private ByteArrayInputStream current = new ByteArrayInputStream(head);

            @Override
            public int read() {
                return refilled().read();
            }

            @Override
            public int read(byte[] buffer, int offset, int length) {
                return refilled().read(buffer, offset, length);
            }

            private ByteArrayInputStream refilled() {
                current = current.available() > 0 ? current : new ByteArrayInputStream(block);
                return current;
            }
        };
    }
}
