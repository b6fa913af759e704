package dev.stoker.e2e.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Shell;
import dev.stoker.os.Disk;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Holds and reservations among processes and users. */
class BoardIT {
    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void colleaguesTakeTurnsAsThemselvesAndUrgentWorkGoesFirst() {
        admitUsers();
        String task = " --ids A -c 'id -un >>order; " + Sandbox.gate("go") + "'";
        Started first = as("nobody", "run --chunks 3 --priority 9" + task);
        box.awaitLines("order", 1);
        Started second = as("daemon", "run --chunks 2" + task);
        awaitWaiters("daemon", "nobody");
        Sandbox.until(() -> assertThat(second.err()).contains("held by nobody"));

        box.open("go");

        first.finish().succeeds();
        second.finish().succeeds();
        assertThat(box.lines("order")).containsExactly("nobody", "daemon", "nobody", "daemon", "nobody");

        as("daemon", "reserve --ids A").finish().succeeds();
        as("nobody", "release A").finish().exits(2);
        Started patient = as("nobody", "run" + task);
        awaitWaiters("nobody");
        Started urgent = box.startShell("exec stoker run --urgent" + task);
        awaitWaiters("root", "nobody");
        assertThat(box.stoker("gpus").out()).contains("(urgent)");
        as("daemon", "release").finish().succeeds();
        patient.finish().succeeds();
        urgent.finish().succeeds();
        assertThat(box.lines("order")).endsWith("root", "nobody");
    }

    @Test
    void aHoldOutlivesItsAgentAndEndsWithItsTask() {
        admitUsers();
        as("nobody", "submit --ids A -c 'echo $$ >pid; exec sleep 600'")
                .finish()
                .succeeds();
        int task = Integer.parseInt(box.awaitLines("pid", 1).getFirst());
        int agent = as("nobody", "agent status --json").finish().json().integer("pid");
        Processes.signal(agent, Processes.KILL);
        Sandbox.until(() -> assertThat(Sandbox.isAlive(agent)).isFalse());

        Started colleague = as("daemon", "run --ids A -- id -un");
        Sandbox.until(() -> assertThat(colleague.err()).contains("held by nobody"));
        Processes.signal(task, Processes.KILL);

        assertThat(colleague.finish().succeeds().out()).isEqualTo("daemon\n");
    }

    @Test
    void aHolderThatIsKilledOutrightFreesItsDevice() {
        box.start("run", "--ids", "A", "-c", "echo >started; exec sleep 600");
        box.awaitLines("started", 1);
        assertThat(box.shell("stoker reserve --ids A --no-wait").exits(1).err()).contains("held by");

        Sandbox.until(() -> {
            List<Integer> left = box.processes();
            left.forEach(pid -> Processes.signal(pid, Processes.KILL));
            assertThat(left).isEmpty();
        });

        box.shell("stoker reserve --ids A --no-wait").succeeds();
    }

    @Test
    void holdsAndReservationsOutlastTheirFilesAndTheirAgent() {
        box.stoker("reserve", "--ids", "B").succeeds();
        box.submit("--ids", "A", "-c", "echo >started; " + Sandbox.gate("go"));
        box.awaitLines("started", 1);
        box.shell("""
                rm -r "$STOKER_BOARD"
                until ls "$STOKER_BOARD"/hold-*; do sleep 0.1; done
                stoker agent stop
                """).succeeds();
        assertThat(box.stoker("gpus").out()).contains("held by", "job 1", "reserved by");

        Disk.removeTree(box.board);
        Started colleague = box.startShell("STOKER_HOME=$PWD/other exec stoker run --ids A -- test -e go");
        Sandbox.until(() -> assertThat(colleague.err()).contains("has been removed"));
        box.open("go");

        colleague.finish().succeeds();
        box.stoker("release", "B").succeeds();
    }

    @Test
    void racingRunsNeverShareADevice() {
        List<Started> runs = IntStream.range(0, 3)
                .mapToObj(run -> box.startShell("STOKER_HOME=$PWD/home" + run
                        + " exec stoker run --ids A,B --chunks 100 -c 'mkdir {gpu} && rmdir {gpu}'"))
                .toList();

        runs.forEach(run -> assertThat(run.finish().succeeds().err()).contains("100 succeeded"));
    }

    @Test
    void junkHoldsNothingAndAHeldLockGrantsNothing() {
        box.write("precious", "kept");
        box.shell("""
                set -e
                mkdir -m 1777 "$STOKER_BOARD"; cd "$STOKER_BOARD"
                mkfifo hold-1 reservation-1; mkdir wait-1; ln -s ../work/precious hold-2; ln -s /dev/zero reservation-2
                echo '{"version":1,"hold":[' >reservation-3; truncate -s 1G reservation-4
                """).succeeds();
        Started locker = box.startShell("exec 9<\"$STOKER_BOARD\"; flock 9; echo >locked; exec sleep 600");
        box.awaitLines("locked", 1);
        Started run = box.start("run", "--ids", "A", "--", "touch", "ran");

        awaitWhy("1", "keeps the board", "locked");
        assertThat(box.work.resolve("ran")).doesNotExist();
        locker.signal(Processes.KILL);

        run.finish().succeeds();
        assertThat(box.lines("precious")).containsExactly("kept");
    }

    @Test
    void reservationsAreExtendedReleasedAndUsedByName() {
        assertThat(box.shell("stoker reserve --gpus 0-3 -g 3 --for 3h")
                        .succeeds()
                        .out())
                .isEqualTo("0,1,2\n");
        assertThat(box.shell("stoker reserve --gpus 0").exits(1).err()).contains("already reserved 0");
        assertThat(box.shell("CUDA_VISIBLE_DEVICES=1 stoker run -c 'echo {gpu}'")
                        .succeeds()
                        .out())
                .isEqualTo("1\n");
        Instant before = Instant.parse(holderTimes().getLast());

        box.shell("set -e; stoker release 0-1; stoker reserve --extend --for 1h")
                .succeeds();

        assertThat(holderTimes()).extracting(Instant::parse).containsExactly(before.plus(Duration.ofHours(1)));
        box.stoker("release").succeeds();
        box.stoker("reserve", "--extend").exits(2);
    }

    @Test
    void aReservationWaitsUnlessToldNotToAndExpiresByItself() {
        box.start("run", "--ids", "A", "-c", "echo >started; " + Sandbox.gate("go"));
        box.awaitLines("started", 1);
        assertThat(box.shell("stoker reserve --ids A --no-wait").exits(1).err()).contains("held by");
        Started waiting = box.start("reserve", "--ids", "A", "--for", "1s");
        Sandbox.until(() -> assertThat(waiting.err()).contains("waiting"));

        box.open("go");

        assertThat(waiting.finish().succeeds().out()).isEqualTo("A\n");
        Sandbox.until(() -> assertThat(holderTimes()).isEmpty());
    }

    private List<String> holderTimes() {
        return box
                .stoker("gpus", "--json")
                .json()
                .objects("gpus", gpu -> gpu.objects("holders", holder -> holder.string("until")))
                .stream()
                .flatMap(List::stream)
                .toList();
    }

    private void awaitWaiters(String... users) {
        Sandbox.until(() -> assertThat(
                        box.stoker("gpus", "--json").json().objects("waiters", waiter -> waiter.string("user")))
                .containsExactly(users));
    }

    private void admitUsers() {
        assumeTrue(Self.uid() == 0, "only root can act as two users");
        box.environment.put("STOKER_BOARD", box.work.resolve("board").toString());
        box.shell("set -e; cp -r " + Shell.quote(Sandbox.PACKAGE.toString())
                        + " ../package; chmod -R a+rX ../package; chmod 777 .")
                .succeeds();
    }

    private Started as(String user, String arguments) {
        return box.startShell("umask 0; STOKER_HOME=$PWD/home-" + user + " exec setpriv --reuid " + user
                + " --regid $(id -g " + user + ") --clear-groups ../package/bin/stoker " + arguments);
    }

    private void awaitWhy(String task, String... parts) {
        Sandbox.until(() -> assertThat(box.stoker("why", task).out()).contains(parts));
    }
}
