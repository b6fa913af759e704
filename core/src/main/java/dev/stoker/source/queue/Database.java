package dev.stoker.source.queue;

import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.TaskState;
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
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A connection to either kind of queue, for one thread at a time. Statements are in the SQL that both share. */
public abstract class Database implements AutoCloseable {
    private final Map<String, PreparedStatement> statements = new HashMap<>();
    private @Nullable Connection connection;
    private int depth;
    private boolean inTransaction;

    /** Reads one row. */
    @FunctionalInterface
    public interface Row<T> {
        T read(ResultSet row) throws SQLException;
    }

    /** Runs the steps as one transaction, while no other runs. Nested calls join the outer one. */
    public abstract <T> T transaction(Supplier<T> steps);

    /** Runs the steps for an agent, which has tasks to supervise and cannot wait long for a lock. */
    public <T> T impatiently(Supplier<T> steps) {
        return steps.get();
    }

    /** How far the clock of the stored attempts and retry delays is ahead of this machine's. */
    public long clockLead() {
        return 0;
    }

    /** {@code notes} is told who keeps a transaction waiting. */
    public abstract void reportWaitsTo(Consumer<String> notes);

    /** Reads one consistent state. */
    public abstract <T> T reading(Supplier<T> steps);

    /** Makes the latest commits survive a power cut. */
    public void flush() {}

    /** The first problem found in the stored data, if any. */
    public Optional<String> damage() {
        return Optional.empty();
    }

    /** Gives the space of removed jobs back. */
    public void compact() {}

    /** How the path of a log is stored. {@code folder} is that of all logs, and ends with a slash. */
    public abstract String storedLog(String folder, String path);

    public abstract String logPath(String folder, String stored);

    /** What follows a table's name to make a query use this index. */
    public String usingIndex(String index) {
        return "";
    }

    /** The tables whose rows belong to a job, and go with it. */
    public List<String> jobTables() {
        return List.of("specs", "inputs", "dependencies", "tasks", "attempts", "counts", "borrowed_logs");
    }

    /** Hands a new connection to {@link #use}. */
    public abstract void connect();

    public abstract StokerException translate(SQLException e);

    public abstract PreparedStatement prepare(Connection open, String sql) throws SQLException;

    public abstract void bind(PreparedStatement statement, String sql, @Nullable Object[] values) throws SQLException;

    public abstract int change(PreparedStatement statement, String sql) throws SQLException;

    /** Called after each outermost operation. */
    public void rest() {}

    public static void refuseNewer(String place, long found, int known) {
        if (found > known) {
            throw new StokerException("the queue at " + place + " has format " + found
                    + " from a newer Stoker, and this one reads format " + known + "; upgrade Stoker");
        }
    }

    /** Runs the first steps on a new database, and closes it if they fail. */
    public void setUp(Runnable steps) {
        try {
            steps.run();
        } catch (StokerException e) {
            close();
            throw e;
        }
    }

    public int update(String sql, @Nullable Object... values) {
        return connected(() -> {
            try {
                return change(bound(sql, values), sql);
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

    public <T> List<T> list(String sql, Row<T> reader, @Nullable Object... values) {
        List<T> found = new ArrayList<>();
        scan(sql, row -> found.add(reader.read(row)), values);
        return found;
    }

    public <T> Optional<T> one(String sql, Row<T> reader, @Nullable Object... values) {
        List<T> found = list(sql, reader, values);
        return found.isEmpty() ? Optional.empty() : Optional.of(found.getFirst());
    }

    /** The first value of the first row, or 0. */
    public long number(String sql, @Nullable Object... values) {
        return one(sql, row -> row.getLong(1), values).orElse(0L);
    }

    /** The next value of a counter, from {@code first}. Call it inside a transaction. */
    long increment(String counter, long first) {
        long value = number("UPDATE counters SET value = value + 1 WHERE name = ? RETURNING value", counter);
        if (value == 0) {
            update("INSERT INTO counters VALUES (?, ?)", counter, first);
        }
        return value == 0 ? first : value;
    }

    @Override
    public void close() {
        disconnect();
    }

    public void use(Connection opened) {
        connection = opened;
    }

    public @Nullable Connection connection() {
        return connection;
    }

    public void disconnect() {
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

    public <T> T connected(Supplier<T> operation) {
        depth++;
        try {
            if (connection == null && inTransaction) {
                throw new StorageException("the connection to the queue was lost in mid-transaction");
            }
            if (connection == null) {
                connect();
            }
            return operation.get();
        } finally {
            if (--depth == 0) {
                rest();
            }
        }
    }

    public <T> T within(String begin, Supplier<T> steps) {
        return connected(() -> inTransaction ? steps.get() : commit(begin, steps));
    }

    private <T> T commit(String begin, Supplier<T> steps) {
        inTransaction = true;
        try {
            update(begin);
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

    private PreparedStatement bound(String sql, @Nullable Object[] values) throws SQLException {
        PreparedStatement statement = statements.get(sql);
        if (statement == null) {
            statement = prepare(Objects.requireNonNull(connection), sql);
            statements.put(sql, statement);
        }
        @Nullable Object[] plain = values.clone();
        for (int i = 0; i < plain.length; i++) {
            if (plain[i] instanceof TaskState state) {
                plain[i] = state.label();
            } else if (plain[i] instanceof Boolean flag) {
                plain[i] = flag ? 1 : 0;
            }
        }
        bind(statement, sql, plain);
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
}
