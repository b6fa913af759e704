package dev.stoker.os;

import dev.stoker.model.StokerException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/** The certificates that this machine trusts, found as OpenSSL finds them. Java's own list lacks a site's additions. */
public final class SystemTrust {
    public static final List<String> VARIABLES = List.of("SSL_CERT_FILE", "SSL_CERT_DIR");

    /** Of Debian, Red Hat, SUSE and Alpine. */
    private static final List<String> BUNDLES = List.of(
            "/etc/ssl/certs/ca-certificates.crt",
            "/etc/pki/tls/certs/ca-bundle.crt",
            "/etc/ssl/ca-bundle.pem",
            "/etc/ssl/cert.pem");

    private static final String HASHED_NAME = "\\p{XDigit}{8}\\.\\d+";

    private SystemTrust() {}

    /** For HTTPS. It throws a {@link StokerException} if a certificate cannot be read. */
    public static SSLContext context(Map<String, String> environment) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, trusting(files(environment)), null);
            return context;
        } catch (GeneralSecurityException | IOException e) {
            throw new StokerException("cannot read the system's certificates: " + e.getMessage(), e);
        }
    }

    public static List<Path> files(Map<String, String> environment) {
        String named = environment.getOrDefault("SSL_CERT_FILE", "");
        List<Path> files = new ArrayList<>();
        (named.isEmpty() ? BUNDLES.stream() : Stream.of(named))
                .map(OsPaths::of)
                .filter(Files::isRegularFile)
                .limit(1)
                .forEach(files::add);
        Stream.of(environment.getOrDefault("SSL_CERT_DIR", "").split(":", -1))
                .filter(folder -> !folder.isEmpty())
                .flatMap(folder -> Disk.list(OsPaths.of(folder)).stream())
                .filter(file -> String.valueOf(file.getFileName()).matches(HASHED_NAME) && Files.isRegularFile(file))
                .forEach(files::add);
        return files;
    }

    /** Trusts the certificates in these files, and no others. */
    public static TrustManager[] trusting(List<Path> files) throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        for (Path file : files) {
            for (Certificate certificate : certificates(file)) {
                store.setCertificateEntry(Integer.toString(store.size()), certificate);
            }
        }
        TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
        factory.init(store);
        return factory.getTrustManagers();
    }

    public static List<Certificate> certificates(Path file) throws GeneralSecurityException, IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return List.copyOf(CertificateFactory.getInstance("X.509").generateCertificates(in));
        }
    }
}
