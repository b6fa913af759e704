package dev.stoker.source.sqlite;

import dev.stoker.model.LockedException;
import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.Fd;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Poll;
import dev.stoker.os.lock.Suspension;
import dev.stoker.source.queue.Database;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.sqlite.BusyHandler;
import org.sqlite.SQLiteErrorCode;

/** A connection to the embedded queue. */
public final class Sqlite extends Database {
    private static final int BUSY_TRIES = 1000;

    private final Path file;
    private final LockWait lockWait;
    private final Set<String> missingIndexes = new HashSet<>();
    private boolean exclusive;
    private boolean readersBlock;
    private boolean journalChosen;
    private boolean unflushed;

    private Sqlite(Path file) {
        this.file = file;
        lockWait = new LockWait(file);
        if (!Files.exists(file)) {
            // SQLite gives its side files the mode of this one.
            Fd.open(file, Fd.WRITE | Fd.CREATE).close();
        }
    }

    /** Creates the file and its tables if they are not there. {@code notes} is told who keeps a statement waiting. */
    public static Sqlite open(Path file, Consumer<String> notes) {
        Sqlite database = new Sqlite(file);
        database.reportWaitsTo(notes);
        database.setUp(() -> Schema.prepare(database));
        return database;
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
        readersBlock = !wanted.equals("wal");
    }

    @Override
    public <T> T transaction(Supplier<T> steps) {
        boolean wasHolding = lockWait.isHolding();
        try (Suspension.Delay _ = Suspension.delay()) {
            return within("BEGIN IMMEDIATE", () -> {
                lockWait.setHolding(true);
                return steps.get();
            });
        } finally {
            lockWait.setHolding(wasHolding);
        }
    }

    @Override
    public void reportWaitsTo(Consumer<String> notes) {
        lockWait.reportTo(notes);
    }

    @Override
    public <T> T impatiently(Supplier<T> steps) {
        boolean before = lockWait.setImpatient(true);
        try {
            return steps.get();
        } finally {
            lockWait.setImpatient(before);
        }
    }

    /** Without a write-ahead log, a reader too has a lock that others wait for. */
    @Override
    public <T> T connected(Supplier<T> operation) {
        try (Suspension.Delay _ = readersBlock || exclusive ? Suspension.delay() : null) {
            return super.connected(operation);
        }
    }

    @Override
    public <T> T reading(Supplier<T> steps) {
        return within("BEGIN", steps);
    }

    @Override
    public Optional<String> damage() {
        return one("PRAGMA quick_check(1)", row -> row.getString(1)).filter(result -> !result.equals("ok"));
    }

    /** Only if enough is unused to be worth rewriting the file. */
    @Override
    public void compact() {
        if (2 * number("PRAGMA freelist_count") > number("PRAGMA page_count")) {
            update("VACUUM");
        }
    }

    /** Relative to the folder, so that the home can be moved. */
    @Override
    public String storedLog(String folder, String path) {
        return path.substring(folder.length());
    }

    @Override
    public String logPath(String folder, String stored) {
        return folder + stored;
    }

    @Override
    public String usingIndex(String index) {
        return missingIndexes.contains(index) ? "" : " INDEXED BY " + index;
    }

    @Override
    public PreparedStatement prepare(Connection open, String sql) throws SQLException {
        return open.prepareStatement(sql);
    }

    @Override
    public void bind(PreparedStatement statement, String sql, @Nullable Object[] values) throws SQLException {
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
    }

    @Override
    public int change(PreparedStatement statement, String sql) throws SQLException {
        int changed;
        try (Suspension.Delay _ = Suspension.delay()) {
            changed = statement.executeUpdate();
        }
        unflushed |= changed > 0 && !sql.startsWith("BEGIN") && !sql.equals("COMMIT");
        return changed;
    }

    /** An exclusive connection locks everyone else out, so it lasts for one operation. */
    @Override
    public void rest() {
        if (exclusive) {
            disconnect();
        }
    }

    /** Commits are written at once and reach the disk here. Closing a descriptor of the log loses no lock of SQLite's. */
    @Override
    public void flush() {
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

    /** Makes an index that an older queue lacks. That must not fail or hold up a verb, so it may be left for later. */
    void addIndex(String name, String definition) {
        if (number("SELECT count(*) FROM sqlite_master WHERE name = ?", name) > 0) {
            return;
        }
        try {
            impatiently(() -> update("CREATE INDEX IF NOT EXISTS " + name + " ON " + definition));
        } catch (StorageException e) {
            missingIndexes.add(name);
        }
    }

    Path file() {
        return file;
    }

    /** A full disk has no room for the index that connections share; an exclusive one keeps that in memory. */
    @Override
    public void connect() {
        for (int tries = 0; ; tries++) {
            exclusive = tries % 2 == 1;
            try {
                openConnection();
                return;
            } catch (StokerException e) {
                disconnect();
                SQLiteErrorCode passing = exclusive ? SQLiteErrorCode.SQLITE_BUSY : SQLiteErrorCode.SQLITE_IOERR;
                if (tries >= 2 * BUSY_TRIES || code(e) != passing) {
                    throw e;
                }
                Poll.pause(ThreadLocalRandom.current().nextInt(1, 10));
            }
        }
    }

    @Override
    public StokerException translate(SQLException e) {
        String path = OsPaths.text(file);
        return switch (code(e)) {
            case SQLITE_CORRUPT, SQLITE_NOTADB ->
                new StokerException(
                        "the queue at " + path + " is damaged, and has been left as it is\n"
                                + "Run `stoker agent stop`, then restore it, or move queue.db* away to start an empty one.",
                        e);
            case SQLITE_BUSY -> new LockedException(lockWait.describe(), e);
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

    private void openConnection() {
        Properties settings = new Properties();
        settings.setProperty("busy_timeout", "0");
        settings.setProperty("jdbc.get_generated_keys", "false");
        try {
            Connection opened = SqliteDriver.connect("file:" + OsPaths.percentEncode(OsPaths.text(file)), settings);
            use(opened);
            // Two that waited for the exclusive lock would each keep the other from it.
            if (!exclusive) {
                BusyHandler.setHandler(opened, lockWait);
            }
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

    private static SQLiteErrorCode code(StokerException e) {
        return e.getCause() instanceof SQLException cause ? code(cause) : SQLiteErrorCode.UNKNOWN_ERROR;
    }

    private static SQLiteErrorCode code(SQLException e) {
        return SQLiteErrorCode.getErrorCode(e.getErrorCode() & 0xFF);
    }
}
