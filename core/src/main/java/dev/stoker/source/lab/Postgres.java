package dev.stoker.source.lab;

import dev.stoker.json.Json;
import dev.stoker.model.LockedException;
import dev.stoker.model.StokerException;
import dev.stoker.model.StorageException;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Machine;
import dev.stoker.os.Moment;
import dev.stoker.os.Poll;
import dev.stoker.os.Self;
import dev.stoker.os.lock.Suspension;
import dev.stoker.source.postgres.Address;
import dev.stoker.source.postgres.Connector;
import dev.stoker.source.queue.Database;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;

/**
 * One connection to a lab's queue, made again when it is lost. Each role has one advisory lock: requests take it alone,
 * as they would SQLite's, and the turns of agents share it.
 */
final class Postgres extends Database {

    private static final Pattern PLACEHOLDER = Pattern.compile("\\?(\\d?)");

    /** Connection, rollback, resources, operator's action, system, timeout of a lock or session, read-only standby. */
    private static final Pattern PASSING = Pattern.compile("(08|40|53|57|58).*|55P03|25P03|25006");

    private static final long RECONNECT_DELAY = Units.SECOND;
    private static final int LANES = 8;
    private static final int FIRST_LANE = 16;
    private static final long LISTEN_INTERVAL = 40;
    private static final long REPLY = Connector.REPLY_SECONDS * Units.SECOND;
    private static final long PATIENCE = 10 * Units.MINUTE;
    private static final long LOCK_PATIENCE = 5 * Units.MINUTE;
    private static final long AGENTS_LOCK_PATIENCE = 15 * Units.SECOND;
    private static final String PATIENT =
            "SET LOCAL lock_timeout = '5min'; SET LOCAL idle_in_transaction_session_timeout = '1min'";
    private static final String IMPATIENT = "SET LOCAL lock_timeout = '15s'";
    private static final String LOCK_TIMEOUT = "55P03";

    /** The name tells those who wait for the transaction whose it is. */
    private static final String BEGIN =
            "BEGIN; SET LOCAL lock_timeout = '1s'; SET LOCAL application_name = 'stoker process " + Self.pid() + " on "
                    + Machine.host().replaceAll("[^\\w.-]", "_") + "'; ";

    private static final String HOLDER = """
            SELECT application_name, pid FROM pg_locks JOIN pg_stat_activity USING (pid)
            WHERE locktype = 'advisory' AND granted AND objid::int8 = ? AND datname = current_database()
            ORDER BY xact_start LIMIT 1""";

    /**
     * The server frees a frozen client's locks before others time out on them. Queries must use the indexes, because a
     * queue's tables outgrow their statistics within seconds.
     */
    private static final String SESSION = """
            SET search_path = stoker; SET idle_in_transaction_session_timeout = '10s'; SET lock_timeout = '15s';
            SET default_transaction_isolation = 'read committed'; SET jit = off; SET enable_seqscan = off;
            SET enable_bitmapscan = off; SET tcp_keepalives_idle = 60""";

    private final Address address;
    private final Map<String, int[]> orders = new HashMap<>();
    private final ReentrantLock inUse = new ReentrantLock();
    private final ServerClock serverClock = new ServerClock(this);
    private Consumer<String> notes = _ -> {};
    private boolean awaitsLock;
    private boolean waitReported;
    private @Nullable StorageException refusal;
    private @Nullable Thread listener;
    private Moment refusedAt = Moment.LONG_AGO;
    private Moment connectedAt = Moment.LONG_AGO;
    private int role;
    private boolean checked;
    private boolean patient = true;

    Postgres(Address address) {
        this.address = address;
    }

    Address address() {
        return address;
    }

    /** From now on, every new connection checks the schema, which may have been upgraded meanwhile. */
    void checkSchema() {
        setUp(() -> LabSchema.prepare(this));
        checked = true;
    }

    /** Shortens the timeout of requests. An agent cannot wait as long as a user, since it has tasks to supervise. */
    void beImpatient() {
        patient = false;
    }

    @Override
    public void reportWaitsTo(Consumer<String> listener) {
        notes = listener;
    }

    @Override
    public <T> T transaction(Supplier<T> steps) {
        Moment giveUpAt = Moment.in(patient ? LOCK_PATIENCE : AGENTS_LOCK_PATIENCE);
        return connected(() -> {
            allowReply(patient ? PATIENCE : REPLY);
            try {
                while (true) {
                    try {
                        return locked(
                                "SELECT pg_advisory_xact_lock(" + LabSchema.LOCK_CLASS + ", " + role + "); NOTIFY "
                                        + channel(),
                                patient ? PATIENT : IMPATIENT,
                                steps);
                    } catch (LockedException e) {
                        if (giveUpAt.hasCome()) {
                            throw e;
                        }
                    }
                }
            } finally {
                allowReply(REPLY);
            }
        });
    }

    /**
     * One transaction of an agent's loop. It never overlaps a request, and at most {@link #LANES} turns run at once: with
     * hundreds, each would spend its time skipping the rows that the others have locked.
     */
    <T> T turn(long agent, Supplier<T> steps) {
        long lane = LabSchema.LOCK_CLASS + FIRST_LANE + agent % LANES;
        return connected(() -> locked(
                "SELECT pg_advisory_xact_lock(" + lane + ", " + role + "); SELECT pg_advisory_xact_lock_shared("
                        + LabSchema.LOCK_CLASS + ", " + role + ")",
                IMPATIENT,
                steps));
    }

    /** Stored times go by the server's clock, which is the one that all machines share. */
    @Override
    public long clockLead() {
        return serverClock.lead();
    }

    /** A lock of the role's that lasts for the transaction, if nobody has it. */
    boolean tryLock(int number) {
        return number("SELECT pg_try_advisory_xact_lock(?, ?)::int", LabSchema.LOCK_CLASS + number, role) == 1;
    }

    @Override
    public <T> T reading(Supplier<T> steps) {
        return within("BEGIN ISOLATION LEVEL REPEATABLE READ", steps);
    }

    /** How long the server has been within reach without a break. */
    long connectedFor() {
        return connection() == null ? 0 : connectedAt.age();
    }

    /** For how long leases have been able to run out only by their agents' silence: no outage, and no step of the clock. */
    long steadyFor() {
        return Math.min(connectedFor(), serverClock.steadyFor());
    }

    /** Calls back, on another thread, after each request of this role. The connection is borrowed while it is idle. */
    void listen(Runnable heard) {
        if (listener == null) {
            listener = Thread.ofPlatform().daemon().name("stoker-listener").start(() -> {
                while (!Thread.currentThread().isInterrupted()) {
                    Poll.pause(LISTEN_INTERVAL);
                    if (hasNotice()) {
                        heard.run();
                    }
                }
            });
            if (connection() != null) {
                update("LISTEN " + channel());
            }
        }
    }

    /** Whole, since each machine has its own folder, and in ASCII. */
    @Override
    public String storedLog(String folder, String path) {
        return new Json().put("path", path).toString();
    }

    @Override
    public String logPath(String folder, String stored) {
        return Json.parse(stored).string("path");
    }

    @Override
    public List<String> jobTables() {
        return Stream.concat(super.jobTables().stream(), Stream.of("logs")).toList();
    }

    @Override
    public <T> T connected(Supplier<T> operation) {
        inUse.lock();
        try {
            return super.connected(operation);
        } finally {
            inUse.unlock();
        }
    }

    @Override
    public void connect() {
        // Each try can take seconds, in which an agent attends to nothing else.
        if (refusal != null && refusedAt.age() < RECONNECT_DELAY) {
            throw refusal;
        }
        try {
            use(Connector.open(address));
            update(SESSION);
            role = (int) number("SELECT oid::int8 FROM pg_roles WHERE rolname = current_user");
            if (checked) {
                LabSchema.prepare(this);
            }
            if (listener != null) {
                update("LISTEN " + channel());
            }
            connectedAt = Moment.now();
        } catch (StokerException e) {
            disconnect();
            refusal = e instanceof StorageException passing ? passing : null;
            refusedAt = Moment.now();
            throw e;
        }
    }

    @Override
    public StokerException translate(SQLException e) {
        String message = "the queue " + address + " failed: " + Connector.words(e);
        if (awaitsLock && LOCK_TIMEOUT.equals(e.getSQLState())) {
            return new LockedException(message, e);
        }
        if (!PASSING.matcher(String.valueOf(e.getSQLState())).matches()) {
            return new StokerException(message, e);
        }
        disconnect();
        return new StorageException(message, e);
    }

    /** The driver knows only placeholders without numbers. */
    @Override
    public PreparedStatement prepare(Connection open, String sql) throws SQLException {
        List<String> numbers =
                PLACEHOLDER.matcher(sql).results().map(found -> found.group(1)).toList();
        orders.put(
                sql,
                IntStream.range(0, numbers.size())
                        .map(i -> numbers.get(i).isEmpty() ? i : Integer.parseInt(numbers.get(i)) - 1)
                        .toArray());
        return open.prepareStatement(PLACEHOLDER.matcher(sql).replaceAll("?"));
    }

    @Override
    public void bind(PreparedStatement statement, String sql, @Nullable Object[] values) throws SQLException {
        int[] order = Objects.requireNonNull(orders.get(sql));
        for (int i = 0; i < order.length; i++) {
            statement.setObject(i + 1, values[order[i]]);
        }
    }

    @Override
    public int change(PreparedStatement statement, String sql) throws SQLException {
        statement.execute();
        return statement.getUpdateCount();
    }

    @Override
    public void close() {
        if (listener != null) {
            listener.interrupt();
        }
        inUse.lock();
        try {
            disconnect();
        } finally {
            inUse.unlock();
        }
    }

    /** Waits a second for the locks, so that the caller can supervise its tasks, or be stopped, between tries. */
    private <T> T locked(String locking, String limits, Supplier<T> steps) {
        awaitsLock = true;
        try (Suspension.Delay _ = Suspension.delay()) {
            return within(BEGIN + locking + "; " + limits, () -> {
                awaitsLock = false;
                waitReported = false;
                return steps.get();
            });
        } catch (LockedException e) {
            awaitsLock = false;
            String message = one(
                                    HOLDER,
                                    row -> Text.printable(row.getString(1)) + " (the server's process " + row.getInt(2)
                                            + ")",
                                    Integer.toUnsignedLong(role))
                            .orElse("another process")
                    + " keeps the queue " + address + " locked";
            if (!waitReported) {
                waitReported = true;
                notes.accept("waiting: " + message);
            }
            throw new LockedException(message, e);
        } finally {
            awaitsLock = false;
        }
    }

    private String channel() {
        return "stoker_" + Integer.toUnsignedString(role);
    }

    private void allowReply(long millis) {
        try {
            Connection open = connection();
            if (open != null) {
                open.setNetworkTimeout(Runnable::run, (int) millis);
            }
        } catch (SQLException e) {
            throw translate(e);
        }
    }

    private boolean hasNotice() {
        if (!inUse.tryLock()) {
            return false;
        }
        try {
            Connection open = connection();
            PGNotification[] notices =
                    open == null ? null : open.unwrap(PGConnection.class).getNotifications(1);
            return notices != null && notices.length > 0;
        } catch (SQLException e) {
            disconnect();
            return true;
        } finally {
            inUse.unlock();
        }
    }
}
