package dev.stoker.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.stoker.json.Json;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Captured;
import dev.stoker.pool.AllocationLog;
import dev.stoker.pool.FileNoteStore;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Provider;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.provider.Providers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.List;
import java.util.Map;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the tests' real Ray does not show: a gateway before the dashboard, and the answers of older releases. */
class RayProviderTest {
    private static final InetSocketAddress LOOPBACK = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    @TempDir
    Path folder;

    private HttpServer server;
    private volatile Headers headers;

    @AfterEach
    void stop() {
        if (server != null) {
            server.stop(0);
        }
    }

    @Test
    void aJobThatWaitedTooLongForGpusIsNoDeathInAnyRelease() throws IOException {
        serve(HttpServer.create(LOOPBACK, 0), """
                [{"submission_id": "new", "status": "FAILED", "error_type": "JOB_SUPERVISOR_ACTOR_START_TIMEOUT"},
                 {"submission_id": "old", "status": "FAILED", "error_type": null,
                  "message": "Job supervisor actor failed to start within 900.0 seconds."},
                 {"submission_id": "dead", "status": "FAILED", "message": "Job entrypoint command failed with exit code 1"}]
                """);
        Provider ray = open("http", Map.of());

        assertThat(ray.list()).isEmpty();

        assertThat(List.of("new", "old", "dead")).filteredOn(ray::wasTakenAway).containsExactly("new", "old");
    }

    @Test
    void aGatewayGetsTheUsersHeadersOverAConnectionThatTheSystemTrusts() throws IOException, GeneralSecurityException {
        HttpsServer gateway = HttpsServer.create(LOOPBACK, 0);
        gateway.setHttpsConfigurator(new HttpsConfigurator(selfSigned()));
        serve(gateway, new Json().put("ray_version", "2").toString());

        assertThatThrownBy(open("https", Map.of())::check).hasMessageContaining("certif");
        open(
                        "https",
                        Map.of(
                                "SSL_CERT_FILE", folder + "/cert.pem",
                                "RAY_AUTH_MODE", "token",
                                "RAY_AUTH_TOKEN", "unused",
                                "RAY_JOB_HEADERS", "{\"authorization\": \"OAuth abc\", \"X-Queue\": \"gpu\"}"))
                .check();

        assertThat(headers.get("Authorization")).containsExactly("OAuth abc");
        assertThat(headers.get("X-Queue")).containsExactly("gpu");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Authorization: s3cret", "[\"s3cret\"]", "{\"A\": [\"s3cret\"]}", "{\"A\": \"s3cret\\n\"}"})
    void wrongHeadersAreRefusedWithoutBeingShown(String text) throws IOException {
        serve(HttpServer.create(LOOPBACK, 0), "");

        assertThatThrownBy(() -> open("http", Map.of("RAY_JOB_HEADERS", text)))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining("RAY_JOB_HEADERS")
                .hasMessageNotContaining("s3cret");
    }

    private void serve(HttpServer created, String answer) {
        server = created;
        server.createContext("/", exchange -> {
            try (exchange) {
                headers = exchange.getRequestHeaders();
                exchange.sendResponseHeaders(200, 0);
                exchange.getResponseBody().write(Text.encode(answer));
            }
        });
        server.start();
    }

    private Provider open(String scheme, Map<String, String> environment) {
        AllocationLog allocationLog = new AllocationLog(new FileNoteStore(folder), "test");
        String address = scheme + "://127.0.0.1:" + server.getAddress().getPort();
        return Providers.read(new Json().put("kind", "ray").put("address", address))
                .open(new ProviderConfig.Context(environment, allocationLog, () -> folder, _ -> {}), Launch.NONE);
    }

    private SSLContext selfSigned() throws IOException, GeneralSecurityException {
        String script =
                "cd \"$0\" && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ray"
                        + " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
                        + " && openssl pkcs12 -export -in cert.pem -inkey key.pem -passout pass:test -out keys.p12";
        Captured made = Captured.run(
                List.of("/bin/bash", "-c", script, folder.toString()), Map.of("PATH", "/usr/bin:/bin"), Units.MINUTE);
        assertThat(made.succeeded()).as(made.stderr()).isTrue();
        char[] password = "test".toCharArray();
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(KeyStore.getInstance(folder.resolve("keys.p12").toFile(), password), password);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), null, null);
        return context;
    }
}
