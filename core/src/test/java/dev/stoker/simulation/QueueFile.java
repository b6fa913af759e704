package dev.stoker.simulation;

import dev.stoker.os.Disk;
import dev.stoker.source.queue.Queue;
import dev.stoker.source.sqlite.Sqlite;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Properties;
import java.util.function.Function;
import java.util.function.Supplier;

/** A queue whose file and connections serve seed after seed: opening one costs more than all that a seed does with it. */
final class QueueFile implements AutoCloseable {
    /** For the checks, and no simulated process. */
    final Queue observer;

    private final Queue.Layout layout;
    private final Connection cleaner;
    private final Deque<Queue> idle = new ArrayDeque<>();

    QueueFile(Path directory) throws SQLException {
        Disk.privateDirectory(directory);
        layout = new Queue.Layout(directory.resolve("queue.db"), directory.resolve("logs"), directory.resolve("bell"));
        observer = new Queue(layout, Sqlite.open(layout.file(), note -> {}));
        cleaner = org.sqlite.JDBC.createConnection("jdbc:sqlite:" + layout.file(), new Properties());
    }

    /** Makes a process's death inside a transaction end that transaction, as closing its connection would. */
    static <T> T dying(Function<Supplier<T>, T> transaction, Supplier<T> steps) {
        try {
            return transaction.apply(() -> {
                try {
                    return steps.get();
                } catch (Strand.Death death) {
                    throw new java.util.concurrent.CancellationException();
                }
            });
        } catch (java.util.concurrent.CancellationException rolledBack) {
            throw new Strand.Death();
        }
    }

    Queue connect(SimProcess process) {
        Queue queue = idle.isEmpty() ? new Queue(layout, Sqlite.open(layout.file(), note -> {})) : idle.pop();
        process.atExit(() -> idle.push(queue));
        return queue;
    }

    void empty() {
        try (Statement statement = cleaner.createStatement();
                ResultSet script = statement.executeQuery("SELECT group_concat('DELETE FROM ' || name, ';')"
                        + " FROM sqlite_schema WHERE type = 'table' AND name <> 'settings'")) {
            statement.executeUpdate("BEGIN;" + script.getString(1) + ";COMMIT");
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
        Disk.removeTree(layout.logs());
    }

    @Override
    public void close() throws SQLException {
        cleaner.close();
        idle.forEach(Queue::close);
        observer.close();
    }
}
