package dev.stoker.e2e.queue;

import static dev.stoker.e2e.support.Sandbox.gate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Web;
import dev.stoker.json.Json;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code show}, {@code rerun}, the filters of {@code status} and {@code logs --grep}, in a queue. */
public class HistoryIT extends QueueFixture {
    @Test
    void aJobIsRepeatedFromWhatWasStoredWhateverHasChangedSince() {
        box.write("project/lines", "echo {a} {b} {lr} $COLOUR $PWD\necho \"it's\" {a} {b} {lr}\n");
        box.write("project/rows.csv", "a\n\"x, é\"\n007\n");
        box.write("project/stoker.toml", "param = [\"b=1..2\"]\ntimeout = \"90m\"\n");
        box.shell(
                        "cd project; COLOUR=red stoker submit -g 0 --name first --params rows.csv --random 'lr=loguniform(1e-5,1)' --samples 1 --shuffle lines")
                .succeeds();
        assertThat(box.stoker("show", "1").succeeds().out())
                .contains("# Job 1, 8 tasks, submitted 20", "--timeout 1h30m", "--lines lines\n", "COLOUR")
                .doesNotContain("red");

        box.write("project/stoker.toml", "param = [\"c=1..3\"]\nretries = 2\n");
        box.shell(
                        "echo false > project/lines; rm project/rows.csv; stoker retry 1 -j 3 && stoker show 1 > again && bash again && stoker rerun 1 --wait")
                .succeeds();

        Web web = Web.start(box);
        List<String> commands = commands(web, 1);
        assertThat(commands(web, 2)).hasSize(8).isEqualTo(commands);
        assertThat(commands(web, 3)).isEqualTo(commands);
        String shown = web.get("/api/jobs/1/show").string("command");
        assertThat(shown).contains(" -j 3 ");
        assertThat(web.get("/api/jobs/2/show").string("command").replace("show 2", "show 1"))
                .isEqualTo(shown);
        assertThat(web.get("/api/jobs/3/show").number("rerun_of")).isEqualTo(1);
        assertThat(box.stoker("logs", "3", "--grep", "RED /.*project$", "-i", "--where", "a=007")
                        .succeeds()
                        .lines())
                .hasSize(2)
                .allMatch(line -> line.matches("3\\.\\d: 007 .*"));
        assertThat(web.get("/api/jobs/3/logs?grep=it&limit=3").flag("more")).isTrue();
        assertThat(web.list("/api/jobs/3/logs?grep=red&state=failed", "matches"))
                .isEmpty();
        assertThat(web.send("GET /api/jobs/3/logs?grep=(", "").error(400)).contains("bad expression");
        assertThat(box.stoker("status", "3.2..7", "--where", "task<4", "--json")
                        .json()
                        .objects("tasks", task -> task.string("id")))
                .containsExactly("3.2", "3.3");

        box.shell("mv project moved").succeeds();
        assertThat(web.send("POST /api/jobs/1/rerun", "").body())
                .contains(
                        box.environment.containsKey("STOKER_QUEUE")
                                ? "warning: this machine has no"
                                : "project is gone");
    }

    @Test
    void aPipelineIsRepeatedOnceInNewSnapshotsAndHasItsTimeLeft() {
        box.write("code.sh", "echo old");
        box.shell("git init -q; git add code.sh; git -c user.name=Test -c user.email=test@localhost commit -qm First")
                .succeeds();
        box.submit("-g", "0", "--name", "train", "--snapshot", "--", "bash", "code.sh");
        box.submit("-g", "0", "--name", "eval", "--after", "train", "-p", "n=1,2", "-c", "echo {n}");
        box.shell("echo true | stoker run -g 0 --after-any eval && stoker rerun eval --wait")
                .succeeds();

        box.write("code.sh", gate(box.work + "/go") + "; echo new");
        Result rerun =
                box.stoker("rerun", "train", "--downstream", "--priority", "4").succeeds();
        assertThat(rerun.lines()).containsExactly("5", "6", "7");
        assertThat(rerun.err())
                .contains(
                        "the code has changed since job 1",
                        "job 2 is left out",
                        "job 6 repeats job 4",
                        "job 7 repeats job 3");
        Web web = Web.start(box);
        assertThat(web.get("/api/jobs/5/show").string("command"))
                .endsWith("--name train --priority 4 --snapshot -g 0 -- bash code.sh");
        assertThat(web.get("/api/jobs/7/show").string("command")).contains("--after-any 6");
        assertThat(web.get("/api/jobs/6").has("time_left")).isTrue();
        assertThat(box.stoker("status", "--name", "ev*", "--since", "2999-01-01")
                        .succeeds()
                        .lines())
                .hasSize(2)
                .last()
                .asString()
                .matches("6 +queued .* wait\\+\\w+ +eval");

        assertThat(web.list("/api/jobs?name=train&since=1h&limit=1", "jobs"))
                .extracting(job -> job.number("id"))
                .containsExactly(5L);

        box.open("go");
        web.awaitState("/api/jobs/7", "succeeded");
        assertThat(box.stoker("logs", "5", "--grep", "old").exits(1).out()).isEmpty();
        web.send("POST /api/jobs/5/rerun", "{\"name\": \"plain\", \"unset\": [\"priority\"]}")
                .json(201);
        assertThat(web.get("/api/jobs/plain").integer("priority")).isZero();
        Json again = web.send("POST /api/jobs/6/rerun?downstream", "{\"name\": \"more\"}")
                .json(201);
        assertThat(again.objects("jobs", job -> job.number("rerun_of"))).containsExactly(6L, 7L);
        web.awaitState("/api/jobs/more", "succeeded");
    }

    @Test
    void addedPointsAndFollowersAreRepeated() {
        box.shell("""
        set -e
        stoker submit -g 0 -p n=1..9 --samples 2 -c 'echo train {n}'
        stoker submit -g 0 --after-each 1 -c 'echo eval {n}'
        stoker submit -g 0 --after 2.1 -- true
        stoker add 1 -p n=20
        stoker show 1 > again; bash again
        stoker rerun 1 --downstream --wait
        """).succeeds();
        Web web = Web.start(box);
        assertThat(commands(web, 1)).hasSize(3).isEqualTo(commands(web, 4)).isEqualTo(commands(web, 5));
        assertThat(commands(web, 6)).endsWith("echo eval 20").isEqualTo(commands(web, 2));
        assertThat(web.get("/api/jobs/6/show").string("command")).endsWith("-g 0 --after-each 5 -c 'echo eval {n}'");
        assertThat(web.get("/api/jobs/7/show").string("command")).contains("--after 6.1 ");
    }

    private static List<String> commands(Web web, int job) {
        return web.list("/api/jobs/" + job + "/tasks", "tasks").stream()
                .map(task -> task.string("command"))
                .toList();
    }
}
