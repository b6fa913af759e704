package dev.stoker.e2e.queue;

import static dev.stoker.e2e.support.Sandbox.gate;
import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.json.Json;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the verbs do alike for a job in the embedded queue, in a lab's queue and in a shared directory. */
public abstract class JobContract extends QueueFixture {
    /** The flags that choose where a job is stored. */
    public List<String> source() {
        return List.of();
    }

    /** What the user calls the test's one job. */
    public String job() {
        return "last";
    }

    /** The number that tasks see in {@code STOKER_JOB}. */
    public int jobNumber() {
        return 1;
    }

    /** Gets an agent to work on tasks that were queued again. A queue sees to that itself. */
    public void resume() {}

    @Test
    void aFailureIsListedExplainedAndRetried() {
        run(
                        "--ids",
                        "A",
                        "-p",
                        "n=0,1",
                        "--retries",
                        "1",
                        "--retry-delay",
                        "0s",
                        "-c",
                        "echo job $STOKER_JOB try $STOKER_ATTEMPT; [ -e fixed ] || exit {n}")
                .finish()
                .exits(1);
        String task = job() + ":1";
        assertThat(box.states(job())).containsExactly("succeeded", "failed");
        assertThat(box.stoker("why", task).out())
                .contains("failed: exit 1", "attempt 1", "attempt 2", "| job " + jobNumber() + " try 2");
        assertThat(box.stoker("wait", job()).exits(1).err()).contains("1 succeeded, 1 failed", "try 2");
        assertThat(box.stoker("logs", job() + ":2").exits(2).err()).contains("has 2 tasks, counted from 0");

        box.open("fixed");
        assertThat(box.stoker("retry", task).succeeds().err()).contains("queued 1 task again");
        resume();
        box.stoker("wait", task).succeeds();
        assertThat(box.tasks(job()))
                .extracting(each -> each.integer("attempts"))
                .containsExactly(1, 3);
    }

    @Test
    void watchAndFollowShowChangesAndEndWithTheJob() {
        String job = box.submit(stored(
                "--ids",
                "A",
                "-c",
                "echo try $STOKER_ATTEMPT; " + gate("go") + "; [ $STOKER_ATTEMPT = 2 ]",
                "--retries",
                "1",
                "--retry-delay",
                "0s"));
        Started watch = box.start("status", job, "--watch");
        Started follow = box.start("logs", "-f", job);
        until(() -> assertThat(watch.out()).contains("1 running"));
        until(() -> assertThat(follow.out()).isEqualTo("try 1\n"));
        box.open("go");

        assertThat(watch.finish().succeeds().out()).contains("1 succeeded").doesNotContain("\033");
        assertThat(follow.finish().succeeds().lines()).containsExactly("try 1", "try 2");
        assertThat(box.stoker("logs", job, "--attempt", "1", "--tail", "1").lines())
                .containsExactly("try 1");
    }

    @Test
    void eachAttemptKeepsItsCodeItsErrorAndWhatStokerDidToIt() {
        String commit =
                "git add code; git -c user.name=Test -c user.email=test@localhost commit -qm Next; git rev-parse --short=10 HEAD";
        box.write("code", "setsid -f sleep 600; echo working; " + gate("go"));
        String first = box.shell("git init -q; " + commit).succeeds().out().strip();
        Started run = run("--ids", "A", "-p", "n=0..2", "--", "bash", "code", "{n}");
        until(() -> assertThat(box.stoker("why", job() + ":0").out())
                .containsPattern("last output \\w+ ago:\n  \\| working\n"));
        box.write("next", "echo \"KeyError: $1\"; echo Try again.; exit 1");
        String second = box.shell("mv next code; " + commit).succeeds().out().strip();

        box.open("go");

        String killed = "left processes running, which Stoker killed: sleep";
        assertThat(run.end().exits(1).err()).contains("2 × exit 1, such as: KeyError: 1", killed);
        assertThat(box.tasks(job()))
                .extracting(task -> task.string("code"), task -> task.strings("killed"))
                .containsExactly(tuple(first, List.of("sleep")), tuple(second, List.of()), tuple(second, List.of()));
        assertThat(box.stoker("wait", job() + ":0").err()).contains(killed);
        assertThat(box.stoker("status", job()).out()).contains("Stoker killed");
        assertThat(box.stoker("why", job()).out()).contains(killed, "with code " + second, "error: KeyError: 1");
    }

    @Test
    void cancelReachesAForegroundRun() {
        Started run = run("--ids", "A", "-p", "n=1,2", "-c", "echo $$ > task; " + gate("never"));
        int task = pidIn("task");

        box.stoker("cancel", job()).succeeds();
        run.end().exits(1);
        assertThat(Sandbox.isAlive(task)).isFalse();
        assertThat(box.states(job())).containsExactly("cancelled", "cancelled");
    }

    @Test
    void resultsTurnASweepIntoATable() {
        run(
                        "--ids",
                        "A",
                        "-p",
                        "x=10,9.5,none,0.25",
                        "-c",
                        "[ {x} = none ] || printf 'val_acc: 0\\rval_acc: %s\\n' {x}")
                .finish()
                .succeeds();
        String results = "stoker results " + job() + " --metric 'acc=val_acc: ([0-9.]+)' --sort acc";

        assertThat(box.shell(results).lines())
                .extracting(line -> line.split(" +", -1)[2])
                .containsExactly("acc", "0.25", "9.5", "10", "-");
        assertThat(box.shell(results + " --reverse --csv").lines())
                .startsWith("task,x,acc,state,time,peak_vram,peak_mem,code,job,index")
                .extracting(line -> line.split(",", -1)[2])
                .containsExactly("acc", "10", "9.5", "0.25", "");
        assertThat(box.shell(results + " --json").succeeds().out())
                .containsSubsequence("{\"acc\":0.25}", "{\"acc\":10}", "{\"acc\":null}");
        Result cut = box.stoker("results", job(), "--metric", "time=acc: (\\d+)", "--csv");
        assertThat(cut.out()).startsWith("task,x,time,state,stoker_time,").endsWith(",3\n");
        assertThat(cut.err()).contains("warning: time of task", "is 9, which is only a part of 9.5", "1 other task");
        assertThat(box.stoker("results", job(), "--sort", "loss").exits(2).err())
                .contains("is no column");
    }

    @Test
    void aRandomSearchRunsWhatItsDryRunShowsAndIsRankedByItsStoredMetric() {
        String[] search = {
            "--ids",
            "A,B",
            "--random",
            "lr=loguniform(1e-5,1e-1)",
            "--samples",
            "2",
            "--seed",
            "1",
            "-p",
            "n=1,2",
            "--minimize",
            "loss",
            "-c",
            "echo loss: 9; echo loss: {lr} {n}"
        };
        List<String> planned = box.stoker(Stream.concat(Stream.of("run", "--dry-run"), Stream.of(search))
                        .toArray(String[]::new))
                .lines();
        run(search).finish().succeeds();

        List<Json> rows = box.stoker("results", job(), "--json").json().objects("results", row -> row);
        assertThat(rows).extracting(row -> row.string("command")).hasSize(4).isEqualTo(planned);
        assertThat(box.stoker("results", job(), "--best", "1", "--where", "n=2.0", "--history", "--csv")
                        .lines())
                .extracting(
                        line -> String.join(" ", List.of(line.split(",", -1)).subList(1, 6)))
                .containsExactly(
                        "lr n metric step value", "0.000262285 2 loss 1 9", "0.000262285 2 loss 2 0.000262285");
    }

    public Started run(String... arguments) {
        return box.start(
                Stream.concat(Stream.of("run"), Stream.of(stored(arguments))).toArray(String[]::new));
    }

    private String[] stored(String... arguments) {
        return Stream.concat(source().stream(), Stream.of(arguments)).toArray(String[]::new);
    }
}
