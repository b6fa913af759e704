package dev.stoker.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Web;
import dev.stoker.json.Json;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The forms of {@code results} and {@code --random} on the command line and over HTTP. ResultsTest has the rules. */
class ResultsIT extends QueueFixture {
    @Test
    void aLargerSearchRunsOnlyItsNewPointsAndShowsTheMetricsOfAll() {
        String search =
                "stoker run --resume --ids A --random 'x=uniform(1,2)' --random 'c=choice(a,b)' --metric loss -c 'echo {x} {c} >> ran; echo loss={x}' --samples ";
        box.shell(search + "2").succeeds();
        box.shell(search + "5").succeeds();

        List<Json> rows = box.stoker("results", "last", "--json").json().objects("results", row -> row);
        assertThat(rows)
                .extracting(row -> row.object("params").string("x") + " "
                        + row.object("params").string("c"))
                .hasSize(5)
                .isEqualTo(box.lines("ran"));
        assertThat(rows)
                .allSatisfy(row -> assertThat(Double.valueOf(
                                Json.forUsers(row.object("metrics").get("loss"))))
                        .isEqualTo(Double.valueOf(row.object("params").string("x"))));
        assertThat(box.stoker("run", "--random", "x=int(1,9)", "--", "true")
                        .exits(2)
                        .err())
                .contains("--random needs --samples");
    }

    @Test
    void machinesOfASharedDirectoryMustAgreeOnTheLaws() {
        String search = "stoker run --shared job --ids A --samples 2 -c 'echo {x} >> ran' --random ";
        box.shell(search + "'x=uniform(0,1)'").succeeds();
        box.shell(search + "'x=uniform(0,1.0)'").succeeds();

        assertThat(box.shell(search + "'x=uniform(0,2)'").exits(2).err())
                .contains("a different job (the laws of --random)");
        assertThat(box.lines("ran")).hasSize(2);
    }

    @Test
    void tablesCsvAndTheWebApiGiveGroupsReasonsAndCurves() {
        Web web = Web.start(box);
        String line =
                "echo loss: 1; echo loss: {lr}{seed}; [ {seed} != 3 ] || { echo '=ValueError: bad, \"seed\"'; exit 4; }";
        web.submit(new Json()
                .put("command", line)
                .put("ids", "A")
                .put("random", List.of("lr=choice(0.2,0.1)"))
                .put("samples", 9)
                .put("params", new Json().put("seed", "1..3"))
                .put("minimize", "loss"));
        web.awaitState("/api/jobs/1", "failed");
        box.shell("stoker run --ids A -p lr=1e-1 --minimize loss -- echo loss: 0.13 {lr}")
                .succeeds();

        Result groups = box.stoker("results", "1", "2", "--group-by", "lr").succeeds();
        assertThat(groups.lines())
                .extracting(row -> String.join(" ", List.of(row.split(" +", -1)).subList(0, 5)))
                .containsExactly(
                        "lr tasks loss_mean loss_std loss_count", "0.1 4 0.12 0.01 3", "0.2 3 0.215 0.00707107 2");
        assertThat(groups.err()).contains("leave out", "2 failed");
        assertThat(box.stoker("results", "1", "2", "--where", "loss=0.13", "--csv")
                        .lines())
                .satisfiesExactly(
                        head -> assertThat(head)
                                .isEqualTo(
                                        "task,lr,seed,loss,state,time,peak_vram,peak_mem,code,command,reason,job,index"),
                        row -> assertThat(row)
                                .contains(",0.1,3,0.13,failed,", ",\"exit 4: =ValueError: bad, \"\"seed\"\"\",1,"),
                        row -> assertThat(row)
                                .startsWith("2.0,1e-1,,0.13,succeeded,")
                                .endsWith(",,2,0"));

        String route = "/api/jobs/1/results?";
        assertThat(web.get(route + "best=1").toString())
                .contains("\"metrics\":[\"loss\"]", "\"goal\":\"minimize\"", "\"total\":1", "{\"loss\":0.11}");
        assertThat(web.list(route + "where=lr%3D2e-1&where=seed%3E1&offset=1", "results"))
                .extracting(row -> row.string("reason"))
                .containsExactly("exit 4: =ValueError: bad, \"seed\"");
        assertThat(web.list(route + "group_by=lr&offset=1", "groups").toString())
                .startsWith("[{\"group\":{\"lr\":\"0.2\"},\"tasks\":3,\"metrics\":{\"loss\":{\"mean\":0.215,");
        assertThat(web.list(route + "history&sort=loss&reverse&limit=1", "history")
                        .toString())
                .containsSubsequence("\"step\":1,\"value\":1,", "\"step\":2,\"value\":0.23,");
        assertThat(web.send("GET " + route + "where=rl%3D1", "").error(400)).contains("rl is no column");
    }
}
