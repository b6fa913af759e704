package dev.stoker.e2e.queue;

import static dev.stoker.e2e.support.Sandbox.gate;
import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Postgres;
import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Metrics and {@code --prune} on every source. */
class PruningIT extends QueueFixture {
    private static @Nullable Postgres server;

    enum Source {
        EMBEDDED,
        LAB,
        DIRECTORY
    }

    @AfterAll
    static void stopServer() {
        if (server != null) {
            server.close();
        }
    }

    @ParameterizedTest
    @EnumSource
    void tasksThatFallBehindArePrunedWhichIsNoFailure(Source source) {
        String job = open(source);
        box.write("train", """
    echo $1 >>ran
    case $1 in
    0.2) printf '{"loss": %s}\\n' 0.2 0.125 >>"$STOKER_METRICS" ;;
    0.5) printf 'loss: %s\\n' 0.5 0.25 ;;
    *) echo "loss: $1"; sleep 600 ;;
    esac
    """);
        String search = "stoker run " + (source == Source.DIRECTORY ? "--shared job" : "")
                + " --ids A -p start=0.5,0.9,nan,0.2 --minimize loss --prune --retries 1 --fail-fast --resume -- bash train {start}";
        assertThat(box.shell(search).succeeds().err())
                .contains(
                        "2 succeeded, 2 pruned", "(best so far)", "Best: loss 0.125", "(start=0.2)", "bash train 0.2");
        Json status = box.job(job);
        assertThat(status.string("state")).isEqualTo("succeeded");
        assertThat(status.object("best").string("command")).isEqualTo("bash train 0.2");
        assertThat(status.objects("tasks", task -> task.string("state")))
                .containsExactly("succeeded", "pruned", "pruned", "succeeded");
        assertThat(box.stoker("why", job).out()).contains("pruned: its loss was 0.9 at report 1");

        box.stoker("retry", job);
        assertThat(box.shell(search).succeeds().err()).contains("4 done before", "Pruning saved");
        assertThat(box.lines("ran")).hasSize(4);
    }

    @ParameterizedTest
    @EnumSource(names = {"LAB", "DIRECTORY"})
    void anAgentComparesItsTaskWithThatOfAnother(Source source) {
        String job = open(source);
        box.write(
                "train",
                "echo >>ran; (($1 == 1)) || " + gate("second") + "; echo loss=$1; (($1 == 1)) || sleep 600; "
                        + gate("go"));
        String search = " -p n=1,2 --minimize loss --prune -- bash train {n}";
        boolean lab = source == Source.LAB;
        box.startShell(
                lab
                        ? "stoker submit --ids A,B" + search + "; exec stoker agent run --ids A"
                        : "exec stoker run --shared job --ids A" + search);
        box.awaitLines("ran", 1);
        box.startShell(
                "STOKER_HOME+=2 exec stoker " + (lab ? "agent run --ids B" : "run --shared job --ids B </dev/null"));
        until(() -> assertThat(history(job)).hasSize(1));
        box.open("second");

        box.awaitStates(job, "running", "pruned");
    }

    @Test
    void aPrunedTaskStaysPrunedAndNoPointCountsTwiceWhenTheAgentCrashes() {
        String job = box.submit(
                "--ids",
                "A,B",
                "-p",
                "n=1,2",
                "--minimize",
                "loss",
                "--prune",
                "--grace",
                "1h",
                "-c",
                "if (({n} == 1)); then echo loss=1; " + gate("go") + "; echo loss=0.5; else trap 'echo >term' TERM; "
                        + gate("second") + "; echo loss=2; " + gate("go") + "; fi");
        String next = submitLine("true", "--after", job);
        until(() -> assertThat(history(job)).hasSize(1));
        box.open("second");
        box.awaitLines("term", 1);
        killAgent();
        box.stoker("agent", "start").succeeds();
        box.open("go");

        assertThat(box.stoker("wait", job, next).succeeds().err()).contains("1 succeeded, 1 pruned", "Best: loss 0.5");
        assertThat(history(job)).hasSize(3);
    }

    @Test
    void aMetricThatNeverAppearsIsSaid() {
        assertThat(box.stoker("run", "--ids", "A", "--minimize", "loss", "--prune", "-c", "echo val_loss: 1")
                        .succeeds()
                        .err())
                .contains(
                        "ended without reporting loss, so --prune has nothing to go by",
                        "There is no best task",
                        "no task has reported loss");
    }

    private List<String> history(String job) {
        return box.stoker("results", job, "--history", "--csv").succeeds().lines().stream()
                .skip(1)
                .toList();
    }

    /** Returns what the user calls the test's job. */
    private String open(Source source) {
        if (source == Source.LAB) {
            server = server == null ? new Postgres() : server;
            String database = server.newDatabase();
            box.environment.put("STOKER_QUEUE", server.url(database, database));
        }
        return source == Source.DIRECTORY ? "./job" : "1";
    }
}
