package dev.stoker.service;

import dev.stoker.model.Attempt;
import dev.stoker.model.Text;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Optional;

/**
 * A piece of a log for those who follow it from afar. It holds whole characters.
 *
 * @param offset of its first byte
 * @param next the offset of the byte after it
 * @param size of the whole log
 */
public record LogPiece(long offset, long next, long size, String text) {
    private static final int MOST_BYTES = 256 * 1024;
    private static final int LONGEST_CHARACTER = 4;

    /**
     * A negative {@code from} counts from the end, and one past the end starts over, since the log was emptied.
     * Nothing if the log has been removed.
     */
    public static Optional<LogPiece> read(Inspector inspector, Attempt attempt, long from) {
        boolean growing = attempt.ending() == null;
        Path path = OsPaths.of(inspector.log(attempt));
        // In a shared directory, someone else could have put a link or a pipe in its place.
        if (!Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)) {
            return growing ? Optional.of(new LogPiece(0, 0, 0, "")) : Optional.empty();
        }
        try (FileChannel file = FileChannel.open(path, LinkOption.NOFOLLOW_LINKS)) {
            long size = file.size();
            long offset = from < 0 ? Math.max(0, size + from) : from > size ? 0 : from;
            byte[] bytes = Channels.newInputStream(file.position(offset))
                    .readNBytes((int) Math.min(MOST_BYTES, size - offset));
            int start = 0;
            while (from < 0
                    && offset > 0
                    && start < Math.min(bytes.length, LONGEST_CHARACTER - 1)
                    && continues(bytes[start])) {
                start++;
            }
            int end = growing || offset + bytes.length < size ? Math.max(start, wholeCharacters(bytes)) : bytes.length;
            return Optional.of(
                    new LogPiece(offset + start, offset + end, size, Text.decode(bytes, start, end - start)));
        } catch (IOException e) {
            throw Errno.failure("read", path, e);
        }
    }

    /** The length without a last character that lacks bytes. */
    private static int wholeCharacters(byte[] bytes) {
        for (int back = 1; back < LONGEST_CHARACTER && back <= bytes.length; back++) {
            byte lead = bytes[bytes.length - back];
            if (!continues(lead)) {
                int length = Integer.numberOfLeadingZeros(~lead & 0xFF) - (Integer.SIZE - Byte.SIZE);
                return length > back ? bytes.length - back : bytes.length;
            }
        }
        return bytes.length;
    }

    private static boolean continues(byte value) {
        return (value & 0xC0) == 0x80;
    }
}
