package dev.stoker.e2e.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Shell;
import dev.stoker.os.Processes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Processes that stop at a bad moment, and clocks that are set. */
class StallsIT {
    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void ctrlZLeavesNoLockBehind() {
        box.write("try.py", """
                import fcntl, os, signal, sqlite3, sys, time
                run = int(sys.argv[1])
                queue = sqlite3.connect(os.environ["STOKER_HOME"] + "/queue.db", timeout=0, isolation_level=None)
                for _ in range(25):
                    os.kill(run, signal.SIGTSTP)
                    while open(f"/proc/{run}/stat").read().rpartition(")")[2].split()[0] != "T":
                        time.sleep(0.005)
                    board = os.open(os.environ["STOKER_BOARD"], os.O_RDONLY)
                    fcntl.flock(board, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    os.close(board)
                    queue.executescript("BEGIN IMMEDIATE; COMMIT")
                    done = os.path.getsize("ran")
                    os.kill(run, signal.SIGCONT)
                    while os.path.getsize("ran") < done + 8:
                        time.sleep(0.005)
                """);
        box.shell("""
                set -m; stoker run --ids a,b --chunks 1000000 -c 'echo >>ran' & set +m
                until [ -e ran ]; do sleep 0.05; done
                python3 try.py $!; code=$?
                kill -CONT $!; kill $!; exit $code
                """).succeeds();
    }

    @Test
    void aLockedQueueStopsNeitherTimeoutsNorColleaguesAndVerbsSayWhoHasIt() {
        box.submit("--ids", "a", "--timeout", "3s", "-c", "echo $$ >task; exec sleep 600");
        int task = Integer.parseInt(box.awaitLines("task", 1).getFirst());
        Started locker = box.startShell("exec python3 -c " + Shell.quote("""
                import os, signal, sqlite3
                queue = sqlite3.connect(os.environ["STOKER_HOME"] + "/queue.db", timeout=60, isolation_level=None)
                queue.execute("BEGIN IMMEDIATE")
                print("locked", flush=True)
                os.kill(os.getpid(), signal.SIGSTOP)
                """));
        Sandbox.until(() -> assertThat(locker.out()).contains("locked"));

        Started submit = box.start("submit", "--ids", "a", "--", "true");
        Sandbox.until(() -> assertThat(submit.err())
                .contains("process " + locker.pid() + " (python3)", "keeps the queue", "is stopped"));
        box.shell("STOKER_HOME=$PWD/colleague stoker run --ids a -c '! kill -0 " + task + "'")
                .succeeds();

        locker.signal(Processes.KILL);
        box.stoker("wait", submit.finish().succeeds().out().strip()).succeeds();
        assertThat(box.states("1")).containsExactly("timed_out");
    }

    @Test
    void aStepOfTheClockEndsNoTaskNoReservationAndNoRetryDelay() {
        box.shell("gcc -shared -fPIC -o skew.so " + Shell.quote(Sandbox.PROJECT + "/testing/skew.c")
                        + " && stoker reserve --ids r --for 1h")
                .succeeds();
        box.submit(
                "--ids",
                "a",
                "--timeout",
                "1h",
                "--retries",
                "1",
                "--retry-delay",
                "1h",
                "-p",
                "n=0,1",
                "-c",
                "echo {n} >>ran; [ {n} = 1 ] && " + Sandbox.gate("go"));
        box.awaitLines("ran", 2);

        String later = "CLOCK_SKEW=7200 LD_PRELOAD=$PWD/skew.so stoker ";
        box.shell("stoker agent stop && " + later + "agent start && " + later + "wait $(" + later
                        + "submit --ids b -- true)")
                .succeeds();
        assertThat(box.shell(later + "reserve --ids r --no-wait").exits(1).err())
                .contains("already reserved");
        box.open("go");

        box.awaitStates("1", "queued", "succeeded");
        assertThat(box.lines("ran")).containsExactly("0", "1");
        box.stoker("release").succeeds();
    }
}
