package dev.stoker.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.UsageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AddressTest {
    private static final Map<String, String> VARIABLES = Map.of("PGUSER", "me", "PGPORT", "6000");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgresql://db/lab                             | me@db:6000/lab
            postgres://you:pw@db:5433                       | you@db:5433/you
            postgresql://you:p@ss?@db/lab                   | you@db:6000/lab
            postgresql://[::1]:7/l%20b                      | me@::1:7/l b
            postgresql://a:1,b/lab                          | me@a:1,b:5432/lab
            postgresql:///lab?host=/run/pg&user=a%2Bb@c     | a+b@c@/run/pg:6000/lab
            postgresql://%2Frun%2Fpg/lab?sslmode=require    | me@/run/pg:6000/lab
            """)
    void aUrlIsCompletedAsPsqlWouldAndCanBeHandedOn(String url, String meaning) {
        Address address = new Address(url, VARIABLES);
        assertThat(address).hasToString(meaning);
        assertThat(new Address(address.portable(), Map.of())).hasToString(meaning);
        assertThat(new Address(address.withoutPassword(), VARIABLES)).hasToString(meaning);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "db/lab?password=hunter2",
                "postgresql://me:hunter2/x@db/lab",
                "postgresql://me:hunter2%@db",
                "postgresql://db:hunter2",
                "postgresql://db?passwd=hunter2",
                "postgresql://db?hunter2",
                "postgresql://db?sslmode=hunter2"
            })
    void aMalformedUrlIsRefusedWithoutBeingQuoted(String url) {
        assertThatThrownBy(() -> new Address(url, VARIABLES))
                .isInstanceOf(UsageException.class)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void onlyTheQueuesOwnCredentialsAreTakenFromTasks() {
        Map<String, String> environment = Map.of("PGPASSWORD", "for-the-data");
        assertThat(new Address("postgresql://me:pw@db/lab?sslpassword=key&sslmode=require&pass%77ord=pw", environment)
                        .scrub(environment))
                .isEqualTo(
                        Map.of("PGPASSWORD", "for-the-data", "STOKER_QUEUE", "postgresql://me@db/lab?sslmode=require"));
        assertThat(new Address("postgresql://db/lab", environment).scrub(environment))
                .containsOnlyKeys("STOKER_QUEUE");
    }

    @Test
    void aServiceComesAfterTheUrlAndBeforeTheVariables(@TempDir Path home) throws IOException {
        Files.writeString(
                home.resolve(".pg_service.conf"),
                "\uFEFF[other]\r\nhost=no\r\n[lab]\r\n# ours\r\nhost = db\r\nport=7\r\ndbname=no\r\n");
        Map<String, String> environment = Map.of("HOME", home.toString(), "PGPORT", "8", "PGUSER", "me");
        assertThat(new Address("postgresql:///lab?service=lab", environment)).hasToString("me@db:7/lab");
        assertThatThrownBy(() -> new Address("postgresql://?service=absent", environment))
                .hasMessageContaining("no PostgreSQL service absent");
    }

    @Test
    void hostaddrIsHandedOnWithTheNameThatTheCertificateMustHave() {
        Address address = new Address("postgresql://db/lab?hostaddr=10.0.0.7&keepalives_idle=9", VARIABLES);

        assertThat(address.servers()).containsExactly(new Address.Server("10.0.0.7", 6000, "db"));
        assertThat(new Address(address.portable(), Map.of()).servers()).isEqualTo(address.servers());
        assertThat(address.portable()).contains("keepalives_idle=9");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "target_session_attrs=standby | writes to its queue",
                "keepalives_idle=soon | keepalives_idle",
                "keepalives_idel=3 | unknown parameter",
                "hostaddr=10.0.0.1,10.0.0.2 | 2 in hostaddr"
            })
    void aParameterThatCannotBeHonouredIsRefused(String parameter, String cause) {
        assertThatThrownBy(() -> new Address("postgresql://db/lab?" + parameter, VARIABLES))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(cause);
    }
}
