package dev.stoker.call;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Optional;

/** What one attempt of a task hands back: its result if it exits with 0, and else what it threw. */
public final class Reply {
    private final File file;
    private final byte[] header;

    public Reply(File directory, byte[] secret, int index, int attempt) {
        file = new File(directory, "reply-" + index + "." + attempt);
        header = ByteBuffer.allocate(secret.length + 2 * Integer.BYTES)
                .put(secret)
                .putInt(index)
                .putInt(attempt)
                .array();
    }

    /** Nothing unless the file is whole, and comes from this attempt of a task that could read the secret. */
    public Optional<byte[]> read() {
        try (InputStream in = new FileInputStream(file)) {
            if (!MessageDigest.isEqual(header, in.readNBytes(header.length))) {
                return Optional.empty();
            }
            byte[] length = in.readNBytes(Integer.BYTES);
            byte[] value = in.readAllBytes();
            return Arrays.equals(length, lengthOf(value)) ? Optional.of(value) : Optional.empty();
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    void write(byte[] value) throws IOException {
        try (OutputStream out = new FileOutputStream(file)) {
            out.write(header);
            out.write(lengthOf(value));
            out.write(value);
        }
    }

    private static byte[] lengthOf(byte[] value) {
        return ByteBuffer.allocate(Integer.BYTES).putInt(value.length).array();
    }
}
