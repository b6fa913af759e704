package dev.stoker.source.postgres;

import dev.stoker.model.StorageException;
import dev.stoker.os.OsPaths;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Function;
import org.postgresql.Driver;

/** Opens connections as psql would. The password goes to the driver as a property, never in a URL. */
public final class Connector {
    /** A silent server counts as gone after this many seconds. */
    public static final int REPLY_SECONDS = 20;

    private static final String PASSWORD_REFUSED = "28";

    private Connector() {}

    /** Tries each server in turn, and throws a {@link StorageException} of one line if none lets the user in. */
    public static Connection open(Address address) {
        SQLException last = new SQLException();
        Properties properties = new Properties();
        for (Address.Server server : address.servers()) {
            String host = server.isSocket()
                    ? "localhost"
                    : server.host().contains(":") ? "[" + server.host() + "]" : server.host();
            properties = properties(address, server);
            try {
                return Objects.requireNonNull(
                        new Driver().connect("jdbc:postgresql://" + host + ":" + server.port() + "/", properties));
            } catch (SQLException e) {
                last = e;
            }
        }
        throw new StorageException(
                "cannot connect to the queue " + address + ": " + explain(address, last)
                        + Tls.keyTrouble(properties)
                                .map(trouble -> "; " + trouble)
                                .orElse(""),
                last);
    }

    /** The first line of the deepest useful message. */
    public static String words(SQLException e) {
        Throwable cause = e.getCause() instanceof InvocationTargetException made ? made.getCause() : e.getCause();
        String message = cause instanceof UnknownHostException
                ? "no such host is known"
                : cause instanceof IOException && cause.getMessage() != null
                        ? cause.getMessage()
                        : String.valueOf(e.getMessage());
        return message.lines().findFirst().orElse("").replaceFirst("^(FATAL|ERROR): ", "");
    }

    private static String explain(Address address, SQLException e) {
        if (words(e).contains("targetServerType")) {
            return "the server takes no writes; is it a standby?";
        }
        if (words(e).contains("hostnameverifier")) {
            return "the server's certificate is for another host name";
        }
        boolean lacksPassword =
                words(e).contains("password is an empty string") || words(e).contains("no password was provided");
        if (!lacksPassword && !String.valueOf(e.getSQLState()).startsWith(PASSWORD_REFUSED)) {
            return words(e);
        }
        Path file = passwordFile(address);
        return (lacksPassword ? "the server wants a password" : words(e))
                + (UserFiles.isExposed(file)
                        ? "; " + OsPaths.text(file) + " is ignored until `chmod 600` hides it from others"
                        : lacksPassword ? "; put it in " + OsPaths.text(file) + " or PGPASSWORD" : "");
    }

    private static Properties properties(Address address, Address.Server server) {
        Properties properties = new Properties();
        properties.setProperty("PGDBNAME", address.database());
        properties.setProperty("user", address.user());
        // Even when it is empty, so that the driver does not look for one by rules of its own.
        properties.setProperty("password", address.get("password", password(address, server)));
        properties.setProperty("ApplicationName", address.get("application_name", "stoker"));
        // PgBouncer refuses this parameter even when it is empty.
        if (!address.get("options", "").isEmpty()) {
            properties.setProperty("options", address.get("options", ""));
        }
        properties.setProperty("assumeMinServerVersion", "13");
        properties.setProperty("connectTimeout", address.get("connect_timeout", "5"));
        properties.setProperty("socketTimeout", Integer.toString(REPLY_SECONDS));
        properties.setProperty(
                "tcpKeepAlive", Boolean.toString(!address.get("keepalives", "1").equals("0")));
        Sockets.KEEPALIVES.keySet().forEach(key -> properties.setProperty(key, address.get(key, "0")));
        properties.setProperty("socketFactory", Sockets.class.getName());
        properties.setProperty("logServerErrorDetail", "false");
        properties.setProperty("channelBinding", address.get("channel_binding", "prefer"));
        properties.setProperty("gssEncMode", address.get("gssencmode", "allow"));
        // A queue is written to, so a standby among the hosts is passed over.
        boolean mustBePrimary = address.servers().size() > 1
                || List.of("read-write", "primary").contains(address.get("target_session_attrs", "any"));
        properties.setProperty("targetServerType", mustBePrimary ? "primary" : "any");
        if (server.isSocket()) {

            properties.setProperty(Sockets.UNIX_PATH, server.host() + "/.s.PGSQL." + server.port());
            properties.setProperty("sslmode", "disable");
        } else {
            Tls.configure(address, server, properties);
        }
        return properties;
    }

    private static String password(Address address, Address.Server server) {
        Function<String, Optional<String>> forHost = host -> UserFiles.password(
                passwordFile(address),
                List.of(host, Integer.toString(server.port()), address.database(), address.user()));
        return forHost.apply(server.name())
                .or(() -> forHost.apply(server.host()))
                .or(() -> server.isSocket() ? forHost.apply("localhost") : Optional.empty())
                .orElse("");
    }

    private static Path passwordFile(Address address) {
        return OsPaths.of(address.get("passfile", address.home() + "/.pgpass"));
    }
}
