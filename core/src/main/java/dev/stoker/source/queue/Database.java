package dev.stoker.source.queue;

import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskState;
import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.Fd;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteErrorCode;

/** A connection to the embedded queue, for one thread at a time. */
final class Database implements AutoCloseable {
    private static final int BUSY_TIMEOUT = 120_000;
    private static final int BUSY_TRIES = 1000;

    private final Path file;

    private final Map<String, PreparedStatement> statements = new HashMap<>();
    private @Nullable Connection connection;
    private boolean exclusive;
    private boolean journalChosen;
    private int depth;
    private boolean inTransaction;
    private boolean unflushed;

    /** Reads one row. */
    @FunctionalInterface
    interface Row<T> {
        T read(ResultSet row) throws SQLException;
    }

    Database(Path file) {
        this.file = file;
        String lib = System.getProperty("stoker.lib");
        if (lib != null) {
            // Unpacking the library at each start costs time, and fails where /tmp is full or noexec.
            System.setProperty("org.sqlite.lib.path", lib);
            System.setProperty("org.sqlite.lib.name", "libsqlitejdbc.so");
        }
        if (!Files.exists(file)) {
            // SQLite gives its side files the mode of this one.
            Fd.open(file, Fd.WRITE | Fd.CREATE).close();
        }
    }

    /** A write-ahead log needs memory shared by all users of the file, which a network file system cannot promise. */
    void chooseJournal() {
        String wanted = Disk.isNetworked(file) ? "truncate" : "wal";
        // SQLite does not wait for the lock that a change of mode takes.
        for (int tries = 0; ; tries++) {
            try {
                one("PRAGMA journal_mode = " + wanted, row -> row.getString(1));
                break;
            } catch (StorageException e) {
                if (tries == BUSY_TRIES || code(e) != SQLiteErrorCode.SQLITE_BUSY) {
                    throw e;
                }
                Poll.pause(10);
            }
        }
        update("PRAGMA synchronous = " + (wanted.equals("wal") ? "NORMAL" : "FULL"));
        one("PRAGMA journal_size_limit = " + 8 * Units.MIB, row -> row.getLong(1));
        journalChosen = true;
    }

    /** Nested calls join the outer transaction. */
    <T> T transaction(Supplier<T> steps) {
        return connected(() -> within("BEGIN IMMEDIATE", steps));
    }

    /** Reads one consistent state. */
    <T> T reading(Supplier<T> steps) {
        return connected(() -> within("BEGIN", steps));
    }

    int update(String sql, @Nullable Object... values) {
        return connected(() -> {
            try {
                int changed = bound(sql, values).executeUpdate();
                unflushed |= changed > 0 && !sql.startsWith("BEGIN") && !sql.equals("COMMIT");
                return changed;
            } catch (SQLException e) {
                throw failure(sql, e);
            }
        });
    }

    /** Gives rows to the visitor until it returns false. */
    void scan(String sql, Row<Boolean> visitor, @Nullable Object... values) {
        connected(() -> {
            try (ResultSet rows = bound(sql, values).executeQuery()) {
                boolean more = true;
                while (more && rows.next()) {
                    more = visitor.read(rows);
                }
                return more;
            } catch (SQLException e) {
                throw failure(sql, e);
            }
        });
    }

    <T> List<T> list(String sql, Row<T> reader, @Nullable Object... values) {
        List<T> found = new ArrayList<>();
        scan(sql, row -> found.add(reader.read(row)), values);
        return found;
    }

    <T> Optional<T> one(String sql, Row<T> reader, @Nullable Object... values) {
        List<T> found = list(sql, reader, values);
        return found.isEmpty() ? Optional.empty() : Optional.of(found.getFirst());
    }

    /** The first value of the first row, or 0. */
    long number(String sql, @Nullable Object... values) {
        return one(sql, row -> row.getLong(1), values).orElse(0L);
    }

    /** Commits are written at once and reach the disk here. Closing a descriptor of the log loses no lock of SQLite's. */
    void flush() {
        if (unflushed) {
            try (FileChannel log =
                    FileChannel.open(OsPaths.of(OsPaths.text(file) + "-wal"), StandardOpenOption.WRITE)) {
                log.force(false);
            } catch (NoSuchFileException e) {
                // Without a log, each commit has been synchronous.
            } catch (IOException e) {
                throw Errno.failure("save", file, e);
            }
            unflushed = false;
        }
    }

    Path file() {
        return file;
    }

    @Override
    public void close() {
        Connection open = connection;
        connection = null;
        statements.clear();
        try {
            if (open != null) {
                open.close();
            }
        } catch (SQLException e) {
            throw translate(e);
        }
    }

    /** An exclusive connection locks everyone else out, so it lasts for one operation. */
    private <T> T connected(Supplier<T> operation) {
        depth++;
        try {
            if (connection == null) {
                connect();
            }
            return operation.get();
        } finally {
            if (--depth == 0 && exclusive) {
                close();
            }
        }
    }

    /** A full disk has no room for the index that connections share; an exclusive one keeps that in memory. */
    private void connect() {
        for (int tries = 0; ; tries++) {
            exclusive = tries % 2 == 1;
            try {
                open();
                return;
            } catch (StokerException e) {
                close();
                SQLiteErrorCode passing = exclusive ? SQLiteErrorCode.SQLITE_BUSY : SQLiteErrorCode.SQLITE_IOERR;
                if (tries >= 2 * BUSY_TRIES || code(e) != passing) {
                    throw e;
                }
                Poll.pause(ThreadLocalRandom.current().nextInt(1, 10));
            }
        }
    }

    private void open() {
        Properties settings = new Properties();
        // Two that waited for the exclusive lock would each keep the other from it.
        settings.setProperty("busy_timeout", Integer.toString(exclusive ? 0 : BUSY_TIMEOUT));
        settings.setProperty("jdbc.get_generated_keys", "false");
        try {
            connection = org.sqlite.JDBC.createConnection(
                    "jdbc:sqlite:file:" + OsPaths.percentEncode(OsPaths.text(file)), settings);
        } catch (SQLException e) {
            throw translate(e);
        }
        if (exclusive) {
            one("PRAGMA locking_mode = EXCLUSIVE", row -> row.getString(1));
        }
        number("PRAGMA user_version");
        if (journalChosen) {
            chooseJournal();
        }
    }

    private <T> T within(String begin, Supplier<T> steps) {
        if (inTransaction) {
            return steps.get();
        }
        update(begin);
        inTransaction = true;
        try {
            T result = steps.get();
            update("COMMIT");
            return result;
        } catch (RuntimeException e) {
            try {
                update("ROLLBACK");
            } catch (StokerException alreadyRolledBack) {
                e.addSuppressed(alreadyRolledBack);
            }
            throw e;
        } finally {
            inTransaction = false;
        }
    }

    private PreparedStatement bound(String sql, @Nullable Object... values) throws SQLException {
        PreparedStatement statement = statements.get(sql);
        if (statement == null) {
            statement = Objects.requireNonNull(connection).prepareStatement(sql);
            statements.put(sql, statement);
        }
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i] instanceof TaskState state ? state.label() : values[i]);
        }
        return statement;
    }

    /** The driver may have finalised a statement that failed. */
    private StokerException failure(String sql, SQLException cause) {
        PreparedStatement broken = statements.remove(sql);
        try {
            if (broken != null) {
                broken.close();
            }
        } catch (SQLException e) {
            cause.addSuppressed(e);
        }
        return translate(cause);
    }

    private StokerException translate(SQLException e) {
        String path = OsPaths.text(file);
        return switch (code(e)) {
            case SQLITE_CORRUPT, SQLITE_NOTADB ->
                new StokerException(
                        "the queue at " + path + " is damaged, and has been left as it is\n"
                                + "Run `stoker agent stop`, then restore it, or move queue.db* away to start an empty one.",
                        e);
            case SQLITE_BUSY -> new StorageException("another process keeps the queue at " + path + " locked", e);
            case SQLITE_FULL, SQLITE_IOERR, SQLITE_CANTOPEN, SQLITE_READONLY ->
                new StorageException(
                        "cannot write the queue at " + path + ": "
                                + (code(e) == SQLiteErrorCode.SQLITE_FULL || Disk.freeBytes(file) < Units.MIB
                                        ? "the disk is full"
                                        : "the disk or quota is full, failing or read-only"),
                        e);
            default -> new StokerException("the queue at " + path + " failed: " + e.getMessage(), e);
        };
    }

    private static SQLiteErrorCode code(StokerException e) {
        return e.getCause() instanceof SQLException cause ? code(cause) : SQLiteErrorCode.UNKNOWN_ERROR;
    }

    private static SQLiteErrorCode code(SQLException e) {
        return SQLiteErrorCode.getErrorCode(e.getErrorCode() & 0xFF);
    }
}
