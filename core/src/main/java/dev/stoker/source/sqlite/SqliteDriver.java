package dev.stoker.source.sqlite;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Properties;

/** Connects to SQLite, with the native library of the package if there is one. */
public final class SqliteDriver {
    static {
        String lib = System.getProperty("stoker.lib");
        if (lib != null) {
            // Unpacking the library at each start costs time, and fails where /tmp is full or noexec.
            System.setProperty("org.sqlite.lib.path", lib);
            System.setProperty("org.sqlite.lib.name", "libsqlitejdbc.so");
        }
    }

    private SqliteDriver() {}

    /** Gets the driver's start-up over with. */
    public static void load() {
        try {
            connect(":memory:", new Properties()).close();
        } catch (SQLException e) {
            // Whoever opens the queue meets the same failure, and reports it.
        }
    }

    static Connection connect(String database, Properties settings) throws SQLException {
        return org.sqlite.JDBC.createConnection("jdbc:sqlite:" + database, settings);
    }
}
