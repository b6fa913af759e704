package dev.stoker.service.job;

import dev.stoker.model.Attempt;
import dev.stoker.model.Text;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import dev.stoker.process.LogFile;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Optional;

/**
 * A piece of a log for the web API. It holds whole characters.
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
    public static Optional<LogPiece> read(JobHandle job, Attempt attempt, long from) {
        boolean growing = attempt.ending() == null;
        LogFile log = job.log(attempt).refusingLink();
        try (LogFile.Reader file = log.open()) {
            long size = file.size();
            long offset = from < 0 ? Math.max(0, size + from) : from > size ? 0 : from;
            byte[] bytes = file.read(offset, Math.min(size, offset + MOST_BYTES));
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
        } catch (NoSuchFileException e) {
            return growing ? Optional.of(new LogPiece(0, 0, 0, "")) : Optional.empty();
        } catch (IOException e) {
            throw Errno.failure("read", OsPaths.of(log.path()), e);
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
