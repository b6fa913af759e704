package dev.stoker.source.postgres;

import dev.stoker.os.OsPaths;
import dev.stoker.os.SystemTrust;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManager;
import org.postgresql.ssl.NonValidatingFactory;
import org.postgresql.ssl.PGjdbcHostnameVerifier;
import org.postgresql.ssl.WrappedFactory;

/** TLS by psql's rules, where the driver's differ. The driver makes this by name, from what {@link #configure} sets. */
public final class Tls extends WrappedFactory {
    private static final String SYSTEM = "system";
    private static final String SERVER_NAME = "server_name";

    private final String serverName;

    /** Checks the certificate against the server's name, even where the driver has connected to its address. */
    public static final class NameCheck implements HostnameVerifier {
        /** It would print the refusal a second time. A logger forgets its level unless it is kept. */
        private static final Logger DRIVERS_LOG = Logger.getLogger(PGjdbcHostnameVerifier.class.getName());

        private final String serverName;

        public NameCheck(Properties properties) {
            DRIVERS_LOG.setLevel(Level.OFF);
            serverName = properties.getProperty(SERVER_NAME);
        }

        @Override
        public boolean verify(String connectedTo, SSLSession session) {
            return PGjdbcHostnameVerifier.INSTANCE.verify(serverName, session);
        }
    }

    public Tls(Properties properties) throws GeneralSecurityException, IOException {
        serverName = properties.getProperty(SERVER_NAME);
        KeyManager[] keys;
        try {
            keys = identity(properties);
        } catch (GeneralSecurityException | IOException e) {
            // The server may not ask for it. If the connection fails, keyTrouble gives the cause.
            keys = new KeyManager[0];
        }
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys, trust(properties), null);
        factory = context.getSocketFactory();
    }

    static void configure(Address address, Address.Server server, Properties properties) {
        String folder = address.home() + "/.postgresql/";
        String root = address.get("sslrootcert", folder + "root.crt");
        String mode = address.get("sslmode", root.equals(SYSTEM) ? "verify-full" : "prefer");
        // psql checks the certificate under `require` too, if it has a root to check it with.
        boolean hasRoot = root.equals(SYSTEM) || Files.exists(OsPaths.of(root));
        properties.setProperty("sslmode", mode.equals("require") && hasRoot ? "verify-ca" : mode);
        properties.setProperty("sslfactory", Tls.class.getName());
        properties.setProperty("sslhostnameverifier", NameCheck.class.getName());
        properties.setProperty(SERVER_NAME, server.name());
        properties.setProperty("sslrootcert", root);
        properties.setProperty("sslcert", address.get("sslcert", folder + "postgresql.crt"));
        properties.setProperty("sslkey", address.get("sslkey", folder + "postgresql.key"));
        properties.setProperty("sslpassword", address.get("sslpassword", ""));
        SystemTrust.VARIABLES.forEach(name -> properties.setProperty(name, address.variable(name)));
    }

    /** Why the user's client certificate could not be offered, if there is one. */
    static Optional<String> keyTrouble(Properties properties) {
        try {
            if (properties.containsKey("sslkey")) {
                identity(properties);
            }
            return Optional.empty();
        } catch (GeneralSecurityException | IOException e) {
            return Optional.of(
                    "the client key " + properties.getProperty("sslkey") + " cannot be used: " + e.getMessage());
        }
    }

    @Override
    public Socket createSocket(Socket plain, String host, int port, boolean autoClose) throws IOException {
        return super.createSocket(plain, serverName, port, autoClose);
    }

    private static KeyManager[] identity(Properties properties) throws GeneralSecurityException, IOException {
        Path certificate = OsPaths.of(properties.getProperty("sslcert"));
        return Files.exists(certificate)
                ? ClientKey.managers(
                        certificate,
                        OsPaths.of(properties.getProperty("sslkey")),
                        properties.getProperty("sslpassword").toCharArray())
                : new KeyManager[0];
    }

    private static TrustManager[] trust(Properties properties) throws GeneralSecurityException, IOException {
        if (!properties.getProperty("sslmode").startsWith("verify")) {
            return new TrustManager[] {new NonValidatingFactory.NonValidatingTM()};
        }
        String root = properties.getProperty("sslrootcert");
        if (root.equals(SYSTEM)) {
            Map<String, String> variables =
                    SystemTrust.VARIABLES.stream().collect(Collectors.toMap(name -> name, properties::getProperty));
            return SystemTrust.trusting(SystemTrust.files(variables));
        }
        if (!Files.exists(OsPaths.of(root))) {
            throw new IOException(
                    "there is no root certificate " + root + "; name one with sslrootcert, or give sslrootcert=system");
        }
        return SystemTrust.trusting(List.of(OsPaths.of(root)));
    }
}
