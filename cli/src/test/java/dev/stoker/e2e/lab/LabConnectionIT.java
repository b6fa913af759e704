package dev.stoker.e2e.lab;

import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.e2e.support.ClassServer;
import dev.stoker.e2e.support.LabFixture;
import dev.stoker.e2e.support.Postgres;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Shell;
import dev.stoker.os.Self;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The ways in which psql reaches a server, which Stoker must have too. */
class LabConnectionIT extends LabFixture {
    @RegisterExtension
    static final ClassServer SERVER = new ClassServer();

    private static final String CERTIFY = """
            set -e
            certify() { name=$1; shift; openssl req -x509 -nodes -out $name.crt "$@"; }
            curve='-newkey ec -pkeyopt ec_paramgen_curve:P-256'
            """;

    @Override
    public Postgres server() {
        return SERVER.get();
    }

    @Test
    void theServerIsCheckedAsPsqlChecksIt() {
        restart("");
        assertThat(refusal(status("?sslmode=require"))).contains("does not support SSL");
        enableTls("");

        box.shell(status("?sslmode=require")).succeeds();
        box.shell("PGSSLMODE=verify-full PGSSLROOTCERT=server.crt " + status(""))
                .succeeds();
        assertThat(refusal("PGSSLROOTCERT=other.crt " + status("?sslmode=require")))
                .contains("cannot connect");
        assertThat(refusal(status("?sslmode=verify-ca"))).contains("there is no root certificate");
        assertThat(refusal(status("?sslrootcert=system"))).contains("cannot connect");
        box.shell("SSL_CERT_FILE=server.crt " + status("?sslrootcert=system")).succeeds();
        box.shell("mkdir trusted; cp server.crt trusted; openssl rehash trusted; SSL_CERT_DIR=trusted "
                        + status("?sslrootcert=system"))
                .succeeds();

        String byAddress = "?sslmode=verify-full&sslrootcert=server.crt&hostaddr=127.0.0.1&host=";
        box.shell(status(byAddress + "db.invalid")).succeeds();
        assertThat(refusal(status(byAddress + "other.invalid"))).contains("for another host name");
    }

    @Test
    void clientKeysAreReadInTheFormsThatOpenSslWrites() {
        box.shell(CERTIFY + """
                certify rsa -subj /CN=%1$s -newkey rsa:2048 -keyout rsa.pkcs8
                certify ec -subj /CN=%1$s $curve -keyout ec.pkcs8
                openssl rsa -traditional -in rsa.pkcs8 -out rsa.pkcs1
                openssl pkcs8 -topk8 -nocrypt -outform DER -in rsa.pkcs8 -out rsa.der
                openssl rsa -traditional -aes128 -passout pass:word -in rsa.pkcs8 -out rsa.old
                { openssl ecparam -name prime256v1; openssl ec -in ec.pkcs8; } >ec.sec1
                openssl pkcs8 -topk8 -passout pass:word -in ec.pkcs8 -out ec.encrypted
                cat rsa.crt ec.crt >%2$s/clients.crt
                printf 'local all all trust\\nhostssl all all all cert\\n' >%2$s/cert_hba.conf
                """.formatted(database, server().data)).succeeds();
        enableTls("-c ssl_ca_file=clients.crt -c hba_file=" + server().data + "/cert_hba.conf");

        for (String key : new String[] {
            "rsa.pkcs1", "rsa.pkcs8", "rsa.der", "ec.sec1", "ec.pkcs8", "ec.encrypted&sslpassword=word"
        }) {
            box.shell(status(withKey(key))).succeeds();
        }
        assertThat(refusal(status(withKey("ec.encrypted")))).contains("sslpassword is missing or wrong");
        assertThat(refusal(status(withKey("rsa.old")))).contains("openssl pkcs8 -topk8");
    }

    @Test
    void keepalivesReachTheSocketAndAServerThatTakesNoWritesIsRefused() {
        restart("");
        box.environment.put("PGPASSWORD", Postgres.PASSWORD);
        box.environment.put("STOKER_QUEUE", server().tcpUrl(database, database) + "?keepalives_idle=600");
        Started agent = box.startShell("exec stoker agent run --ids a");

        until(() -> assertThat(box.shell("ss -tno dport = :" + server().port).out())
                .containsPattern("keepalive,(9|10)min"));
        agent.process().destroy();
        agent.end();

        sql("ALTER DATABASE " + database + " SET default_transaction_read_only = on");
        assertThat(refusal(status("?target_session_attrs=read-write"))).contains("takes no writes");
    }

    @Test
    void aJobRunsThroughPgBouncerInSessionMode() {
        assumeTrue(box.shell("type pgbouncer").code() == 0, "pgbouncer is not installed");
        restart("");
        int port = Postgres.freePort();
        box.write("users.txt", "\"%s\" \"%s\"\n".formatted(database, Postgres.PASSWORD));
        box.write("pgbouncer.ini", """
                [databases]
                * = host=127.0.0.1 port=%d
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_type = scram-sha-256
                auth_file = users.txt
                """.formatted(server().port, port));
        Started pooler = box.startShell("exec pgbouncer " + (Self.uid() == 0 ? "-u nobody" : "") + " pgbouncer.ini");
        until(() -> assertThat(pooler.err()).contains("process up"));
        box.environment.put("PGPASSWORD", Postgres.PASSWORD);
        box.environment.put("STOKER_QUEUE", "postgresql://%1$s@127.0.0.1:%2$d/%1$s".formatted(database, port));

        assertThat(box.shell("stoker run --ids a,b --print --chunks 3 -- echo {chunk}")
                        .succeeds()
                        .lines())
                .containsExactlyInAnyOrder("0", "1", "2");
        assertThat(box.states("1")).containsOnly("succeeded");
    }

    private void enableTls(String options) {
        box.shell(CERTIFY + """
                for each in server other; do
                  certify $each $curve -subj /CN=db -addext subjectAltName=IP:127.0.0.1,DNS:db.invalid -keyout $each.key
                done
                cp server.* %1$s; chown --reference=%1$s %1$s/server.*""".formatted(server().data)).succeeds();
        restart("-c ssl=on " + options);
    }

    private void restart(String options) {
        server().stop();
        server().start(options);
    }

    private static String withKey(String key) {
        return "?sslmode=require&sslcert=" + key.split("\\.", -1)[0] + ".crt&sslkey=" + key;
    }

    private String status(String query) {
        return "PGPASSWORD=" + Postgres.PASSWORD + " stoker status --queue "
                + Shell.quote(server().tcpUrl(database, database) + query);
    }

    private String refusal(String line) {
        String message = box.shell(line).exits(3).err();
        assertThat(message.lines()).hasSize(1);
        return message;
    }
}
