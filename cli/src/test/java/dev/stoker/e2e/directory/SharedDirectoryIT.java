package dev.stoker.e2e.directory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.e2e.support.Machines;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A job in a shared directory, as users start, join and steer it. */
class SharedDirectoryIT {
    private static final String JOB = Machines.JOB;

    private final Sandbox box = new Sandbox();
    private final Machines machines = new Machines(box);

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void aMachineJoinsWithoutACommandAndBringsItsOwnDevicesAndEnvironment() {
        box.environment.put("SECRET", "hunter2");
        box.write(
                "commands.txt",
                ("echo {task} {gpu} $MACHINE >> ran; " + Sandbox.gate("go") + "; echo out {task}\n").repeat(2));
        Started first = machines.join("--ids a commands.txt");
        box.awaitLines("ran", 1);
        Started second = machines.join("--ids b");

        assertThat(box.awaitLines("ran", 2)).containsExactly("0 a 1", "1 b 2");
        assertThat(box.job(JOB).objects("machines", machine -> machine.flag("alive") + " " + machine.integers("tasks")))
                .containsExactlyInAnyOrder("true [0]", "true [1]");
        assertThat(box.stoker("status", JOB).out()).contains("2 running", "0% settled", "MACHINE", "alive");

        box.open("go");
        first.end().succeeds();
        second.end().succeeds();
        assertThat(box.stoker("logs", "job:1").out()).isEqualTo("out 1\n");
        assertThat(box.stoker("results", JOB, "--metric", "n=out (.)", "--csv")
                        .lines()
                        .get(2))
                .startsWith("./job:1,1,succeeded");
        box.shell("grep -r hunter2 job").exits(1);
        assertThat(box.processes()).isEmpty();
    }

    @Test
    void ctrlCTakesOnlyThisMachineAwayAndTheSameCommandResumes() {
        String flags = "--ids a --chunks 3 -c 'echo {chunk} >> ran; [ {chunk} = 0 ] || " + Sandbox.gate("go") + "'";
        Started first = machines.join(flags);
        box.awaitLines("ran", 2);

        first.signal(Processes.INT);
        first.end().exits(130);
        assertThat(box.states(JOB)).containsExactly("succeeded", "queued", "queued");

        box.open("go");
        assertThat(machines.join(flags).end().succeeds().err()).contains("1 done before");
        assertThat(box.lines("ran")).containsExactly("0", "1", "1", "2");
    }

    @Test
    void anotherNumberOfChunksIsRefusedWithBothCounts() {
        machines.join("--ids a --chunks 3 -- true {chunk}").end().succeeds();

        assertThat(machines.join("--ids a --chunks 5 -- true {chunk}")
                        .end()
                        .exits(2)
                        .err())
                .contains("number of chunks: 3 there, 5 here");
        assertThat(machines.join("--ids a --chunks 3 -- echo {chunk}")
                        .end()
                        .exits(2)
                        .err())
                .contains("command: true", "there, echo");
    }

    @Test
    void otherLinesOrValuesAreRefusedByName() {
        box.write("one.txt", "echo {n}\n");
        box.write("two.txt", "true {n}\n");
        machines.join("--ids a -p n=1,2 one.txt").end().succeeds();

        assertThat(machines.join("--ids a -p n=1,3 one.txt").end().exits(2).err())
                .contains("the values of n");
        assertThat(machines.join("--ids a -p n=1,2 two.txt").end().exits(2).err())
                .contains("lines of the command file");
    }

    @ParameterizedTest
    @ValueSource(strings = {"chmod g+w job", "chmod o+w job/stoker.json"})
    void aBareJoinRefusesWhatOthersCanWrite(String change) {
        machines.join("--ids a -- true").end().succeeds();
        box.shell(change).succeeds();

        assertThat(machines.join("--ids a").end().exits(2).err()).contains("can be written by another user");
        machines.join("--ids a -- true").end().succeeds();
    }

    @Test
    void aBareJoinRefusesAnotherUsersJob() {
        assumeTrue(Self.uid() == 0, "only root can give a file away");
        machines.join("--ids a -- true").end().succeeds();
        box.shell("chown nobody job/stoker.json").succeeds();

        assertThat(machines.join("--ids a").end().exits(2).err()).contains("belongs to another user");
    }

    @ParameterizedTest
    @CsvSource({
        "stoker run --shared job --priority 1 -- true, --priority needs the queue",
        "stoker run --shared job --after 1 -- true, --after needs the queue",
        "stoker run --shared job --preemptible -- true, --preemptible needs the queue",
        "echo true | stoker run --shared job, cannot take a stream",
        "stoker run --shared job, holds no job",
        "stoker run --lease 5s -- true, --lease goes with --shared",
        "stoker status ./job, not a shared directory"
    })
    void whatADirectoryCannotDoIsRefused(String command, String cause) {
        assertThat(box.shell(command).exits(2).err()).contains(cause);
        assertThat(box.work.resolve("job")).doesNotExist();
    }

    @Test
    void aNewerFormatIsRefused() {
        box.write("job/stoker.json", "{\"version\": 2}");

        assertThat(box.stoker("status", JOB).exits(3).err()).contains("format 2 from a newer Stoker");
    }

    @Test
    void retriesAreCountedAcrossMachinesAndRetryStartsThemAfresh() {
        String flags =
                "--ids a --retries 2 --retry-delay 10ms -c 'echo $MACHINE >> ran; test -e fixed || { [ $STOKER_ATTEMPT = 2 ] && "
                        + Sandbox.gate("fixed") + "; false; }'";
        Started first = machines.join(flags);
        box.awaitLines("ran", 2);
        first.signal(Processes.INT);
        first.end();

        machines.join("--ids b").end().exits(1);
        assertThat(box.lines("ran")).containsExactly("1", "1", "2", "2");
        assertThat(box.stoker("why", "job:0").out()).contains("failed: exit 1", "attempt 4");

        box.open("fixed");
        assertThat(box.stoker("retry", JOB).succeeds().err()).contains("queued 1 task", "no machine works on it");
        machines.join("--ids c").end().succeeds();
        assertThat(box.tasks(JOB).getFirst().integer("attempts")).isEqualTo(5);
    }

    @Test
    void cancelReachesOneTaskOrEveryMachine() {
        Started runner = machines.join("--ids a --chunks 4 -c 'echo {chunk} >> ran; " + Sandbox.gate("go") + "'");
        box.awaitLines("ran", 1);

        box.stoker("cancel", "./job:1", "./job:0").succeeds();
        box.awaitStates(JOB, "cancelled", "cancelled", "running", "queued");
        box.awaitLines("ran", 2);
        box.stoker("cancel", JOB).succeeds();
        runner.end().exits(1);
        assertThat(box.states(JOB)).containsOnly("cancelled");

        box.open("go");
        box.stoker("retry", JOB).succeeds();
        machines.join("--ids a").end().succeeds();
        assertThat(box.lines("ran")).containsExactly("0", "2", "0", "1", "2", "3");
    }

    @Test
    void submitJoinsInTheBackgroundAndNotifiesOnce() {
        box.environment.put("FLAVOUR", "mint");

        String directory = box.submit(
                "--shared",
                "job",
                "--ids",
                "a",
                "--notify",
                "echo $STOKER_SUMMARY >> told",
                "-p",
                "n=1..9",
                "--samples",
                "2",
                "-c",
                "echo $FLAVOUR {n} >> ran");

        assertThat(directory).isEqualTo(box.work.resolve("job").toString());
        box.stoker("wait", directory).succeeds();
        assertThat(box.lines("ran")).hasSize(2).allMatch(line -> line.startsWith("mint "));
        box.awaitLines("told", 1);
        machines.join("--ids a").end().succeeds();
        assertThat(box.lines("told")).containsExactly("2 succeeded");
    }

    @Test
    void aMountOfAnObjectStoreIsNamed() {
        Result run = box.shell(
                "mkdir job mount; unshare -rm bash -c 'bindfs -o fsname=s3fs,subtype=s3fs job mount && stoker run --shared mount --ids a -- true'");

        assertThat(run.succeeds().err()).contains("is on s3fs");
    }
}
