package dev.stoker.call;

import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The file that a caller writes for all the tasks of a call: the version, then a table of offsets for its parts. Those
 * are a secret that replies must repeat, the body, and each item.
 */
public final class CallFile implements AutoCloseable {
    private static final long VERSION = 1;
    private static final String NAME = "call";

    private final RandomAccessFile file;

    CallFile(File directory) throws IOException {
        file = new RandomAccessFile(new File(directory, NAME), "r");
    }

    public static void write(File directory, byte[] secret, byte[] body, List<byte[]> items) throws IOException {
        List<byte[]> parts = new ArrayList<>(List.of(secret, body));
        parts.addAll(items);
        try (DataOutputStream out =
                new DataOutputStream(new BufferedOutputStream(new FileOutputStream(new File(directory, NAME))))) {
            out.writeLong(VERSION);
            long offset = (parts.size() + 2L) * Long.BYTES;
            out.writeLong(offset);
            for (byte[] part : parts) {
                offset += part.length;
                out.writeLong(offset);
            }
            for (byte[] part : parts) {
                out.write(part);
            }
        }
    }

    byte[] secret() throws IOException {
        return part(0);
    }

    byte[] body() throws IOException {
        return part(1);
    }

    byte[] item(int index) throws IOException {
        return part(index + 2);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    private byte[] part(int number) throws IOException {
        if (word(0) != VERSION) {
            throw new IOException("the call was written by another version of Stoker than is now on its class path");
        }
        long start = word(number + 1);
        return bytes(start, Math.toIntExact(word(number + 2) - start));
    }

    private long word(int number) throws IOException {
        return ByteBuffer.wrap(bytes((long) number * Long.BYTES, Long.BYTES)).getLong();
    }

    private byte[] bytes(long start, int length) throws IOException {
        byte[] bytes = new byte[length];
        file.seek(start);
        file.readFully(bytes);
        return bytes;
    }
}
