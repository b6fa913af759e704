package dev.stoker.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.stoker.e2e.support.Postgres;
import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.model.Shell;
import dev.stoker.os.Disk;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What each release stored opens whole, and its work can go on. {@code testing/record-formats} makes the fixtures. */
class StoredFormatsIT extends QueueFixture {
    static List<Path> releases() {
        return Disk.list(Sandbox.PROJECT.resolve("cli/src/test/formats"));
    }

    @ParameterizedTest
    @MethodSource("releases")
    void theEmbeddedQueue(Path release) {
        copy(release.resolve("home"), box.home);
        finishQueue();
    }

    @ParameterizedTest
    @MethodSource("releases")
    void aLabsQueue(Path release) {
        try (Postgres server = new Postgres()) {
            server.sql("admin", "postgres", "CREATE ROLE stoker_owner; CREATE ROLE member LOGIN")
                    .succeeds();
            box.shell("psql -Xq -v ON_ERROR_STOP=1 "
                            + Shell.join(List.of(server.url("admin", "postgres"), "-f", release + "/lab.sql")))
                    .succeeds();
            box.environment.put("STOKER_QUEUE", server.url("member", "postgres"));
            finishQueue();
        }
    }

    @ParameterizedTest
    @MethodSource("releases")
    void aSharedDirectory(Path release) {
        copy(release.resolve("shared"), box.work.resolve("job"));
        assertThat(box.states("./job")).containsExactly("succeeded", "failed", "succeeded");
        assertThat(box.stoker("logs", "./job:2").lines()).containsExactly("acc=3");

        box.stoker("retry", "./job").succeeds();
        box.stoker("run", "--shared", "job", "--ids", "a").succeeds();
        assertThat(box.tasks("./job"))
                .extracting(task -> task.integer("attempts"))
                .containsExactly(1, 2, 1);
    }

    @ParameterizedTest
    @MethodSource("releases")
    void theBoard(Path release) {
        copy(release.resolve("board"), box.board);
        // Whenever this runs, the reservation must not have ended.
        box.shell("sed -i -E 's/(\"until\":)/\\11/' " + box.board + "/reservation-*")
                .succeeds();
        assertThat(box.stoker("gpus").out()).contains("spare", "reserved by", "thesis");
        box.stoker("reserve", "--ids", "spare", "--no-wait").exits(1);
    }

    private void finishQueue() {
        assertThat(jobs())
                .extracting(job -> job.string("name"), job -> job.string("state"), job -> job.integer("priority"))
                .containsExactly(tuple("sweep", "failed", 0), tuple("lines", "queued", 3), tuple("later", "held", 0));
        assertThat(box.stoker("logs", "sweep.2").lines()).containsExactly("acc=3 é \"x\"");

        box.shell(
                        "stoker agent start && stoker unhold later && stoker retry sweep --on $HOSTNAME && stoker wait sweep lines later")
                .succeeds();
        assertThat(box.shell("stoker logs sweep.1; stoker logs lines.1; stoker logs later")
                        .lines())
                .containsExactly("acc=2 é \"x\"", "two", "three");
        assertThat(box.submit("--ids", "a", "--", "true")).isEqualTo("4");
        assertThat(box.shell("stoker show lines && stoker rerun lines --wait && stoker logs 5 --grep two")
                        .succeeds()
                        .lines())
                .endsWith("5", "5.1: two")
                .anyMatch(line -> line.endsWith("--name lines --priority 3 --ids a --lines"));
    }

    private void copy(Path from, Path to) {
        box.shell("umask 077; cp -r " + Shell.join(List.of(from.toString(), to.toString())))
                .succeeds();
    }
}
