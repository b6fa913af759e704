package dev.stoker.source.lab;

import dev.stoker.model.Attempt;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.Fd;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.process.LogFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Attempts' output in the database: of each, the first mebibyte and the last three, in pieces. */
final class LabLogs {
    static final long HEAD = Units.MIB;
    static final long TAIL = 3 * Units.MIB;

    private static final int PIECE = 256 * 1024;
    private static final String NOW = "(extract(epoch FROM now()) * 1000)::int8";

    /** Where the time of the last output is kept: in a piece that ends before the log begins, which no reader asks for. */
    private static final long STAMP = -PIECE;

    private final Postgres database;
    private final Map<Long, Long> sent = new HashMap<>();

    @SuppressWarnings("ArrayRecordComponent")
    private record Piece(long first, byte[] bytes) {}

    LabLogs(Postgres database) {
        this.database = database;
    }

    /** Stores what the file of a running attempt has gained, and when by the database's clock. */
    void send(Attempt attempt) {
        Long before = sent.get(attempt.id());
        sendText(attempt);
        Long after = sent.get(attempt.id());
        if (after != null && after > 0 && !after.equals(before)) {
            Disk.attributes(OsPaths.of(attempt.log()))
                    .ifPresent(file -> database.update(
                            "INSERT INTO logs VALUES (?, ?, ?, convert_to((" + NOW
                                    + " - ?)::text, 'UTF8')) ON CONFLICT (owner, attempt, first) DO UPDATE SET bytes = excluded.bytes",
                            attempt.id(),
                            STAMP,
                            attempt.task().job(),
                            Math.max(
                                    0,
                                    System.currentTimeMillis()
                                            - file.lastModifiedTime().toMillis())));
        }
    }

    /** The milliseconds since a running attempt's log last grew. An agent of Stoker 0.1.0 does not tell. */
    Optional<Long> outputAge(Attempt attempt) {
        return database.one(
                "SELECT " + NOW + " - convert_from(bytes, 'UTF8')::int8 FROM logs WHERE attempt = ? AND first = ?",
                row -> Math.max(0, row.getLong(1)),
                attempt.id(),
                STAMP);
    }

    private void sendText(Attempt attempt) {
        long size = Disk.attributes(OsPaths.of(attempt.log()))
                .map(BasicFileAttributes::size)
                .orElse(-1L);
        long from = sent.computeIfAbsent(attempt.id(), this::storedEnd);
        if (size < 0 || size == from) {
            return;
        }
        sent.remove(attempt.id());
        if (size < from) {
            database.update("DELETE FROM logs WHERE attempt = ?", attempt.id());
            from = 0;
        }
        try (LogFile.Reader log = LogFile.of(attempt).open()) {
            insert(attempt, log, from, Math.min(size, HEAD));
            insert(attempt, log, Math.max(from, Math.max(HEAD, size - TAIL)), size);
        } catch (IOException e) {
            // A log that cannot be read must not hold a result back.
            return;
        }
        if (size > HEAD + TAIL) {
            database.update(
                    "DELETE FROM logs WHERE attempt = ?1 AND first >= ?2 AND first < ?3 AND first + length(bytes) <= ?3",
                    attempt.id(),
                    HEAD,
                    size - TAIL);
        }
        sent.put(attempt.id(), size);
    }

    void begin(Attempt attempt) {
        sent.put(attempt.id(), 0L);
    }

    void end(Attempt attempt) {
        sendText(attempt);
        sent.remove(attempt.id());
    }

    /** Forgets how much was sent, since a failed transaction may have stored only part of it. */
    void doubt() {
        sent.clear();
    }

    /** Brings a copy up to date. The file beside it holds how far into the log it reaches, and its own length then. */
    void fetch(Attempt attempt, Path copy) {
        try (Fd mark = Fd.open(OsPaths.of(OsPaths.text(copy) + ".at"), Fd.READ_WRITE | Fd.CREATE);
                FileChannel out = FileChannel.open(copy, StandardOpenOption.WRITE, StandardOpenOption.CREATE)) {
            while (!mark.tryLock(true)) {
                Poll.pause(5);
            }
            ByteBuffer noted = ByteBuffer.wrap(Arrays.copyOf(mark.readFromStart(2 * Long.BYTES), 2 * Long.BYTES));
            long reached = noted.getLong();
            long length = noted.getLong();
            long end = storedEnd(attempt.id());
            if (end < reached || out.size() < length) {
                reached = 0;
                length = 0;
            }
            out.truncate(length).position(length);
            for (Piece piece : end == reached ? List.<Piece>of() : piecesAfter(attempt.id(), reached)) {
                if (piece.first > reached) {
                    write(
                            out,
                            ByteBuffer.wrap(Text.encode(
                                    "\n[stoker: " + Units.size(piece.first - reached) + " left out; the whole log is "
                                            + attempt.location().host() + ":" + attempt.log() + "]\n")));
                }
                write(out, ByteBuffer.wrap(piece.bytes).position((int) Math.max(0, reached - piece.first)));
                reached = piece.first + piece.bytes.length;
            }
            mark.overwrite(
                    noted.clear().putLong(reached).putLong(out.position()).array());
        } catch (IOException e) {
            throw Errno.failure("write", copy, e);
        }
    }

    private List<Piece> piecesAfter(long attempt, long position) {
        return database.list(
                "SELECT first, bytes FROM logs WHERE attempt = ?1 AND first > ?2 - ?3 AND first + length(bytes) > ?2 ORDER BY first",
                row -> new Piece(row.getLong(1), row.getBytes(2)),
                attempt,
                position,
                PIECE);
    }

    private long storedEnd(long attempt) {
        return database.number(
                "SELECT first + length(bytes) FROM logs WHERE attempt = ? ORDER BY first DESC LIMIT 1", attempt);
    }

    private void insert(Attempt attempt, LogFile.Reader log, long from, long to) throws IOException {
        long position = from;
        while (position < to) {
            byte[] piece = log.read(position, Math.min(to, position + PIECE));
            if (piece.length == 0) {
                return;
            }
            database.update(
                    "INSERT INTO logs VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                    attempt.id(),
                    position,
                    attempt.task().job(),
                    piece);
            position += piece.length;
        }
    }

    private static void write(FileChannel out, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            out.write(bytes);
        }
    }
}
