package dev.stoker.cli.handover;

import dev.stoker.model.Text;
import dev.stoker.os.Handover;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;

/**
 * What a verb prints, held back until it has succeeded. The launcher gets a line such as {@code done 2:31 1:3}, with
 * the stream and length of each piece, and then the pieces.
 */
final class Answer {
    /** Longer output is better streamed by a JVM of its own. */
    static final int MOST_BYTES = 1 << 19;

    private final StringBuilder heading = new StringBuilder("done");
    private final ByteArrayOutputStream pieces = new ByteArrayOutputStream();

    OutputStream stream(int number) {
        return new OutputStream() {
            @Override
            public void write(int value) {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) {
                Handover.declineIf(() -> heading.length() + pieces.size() + length > MOST_BYTES - 64);
                heading.append(' ').append(number).append(':').append(length);
                pieces.write(bytes, offset, length);
            }
        };
    }

    byte[] bytes() {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        all.writeBytes(Text.encode(heading + "\n"));
        all.writeBytes(pieces.toByteArray());
        return all.toByteArray();
    }
}
