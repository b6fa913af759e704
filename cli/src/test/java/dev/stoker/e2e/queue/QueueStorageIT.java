package dev.stoker.e2e.queue;

import static dev.stoker.e2e.support.Sandbox.gate;
import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.os.Processes;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The home on a full disk, on a network file system, and with files that cannot be read. */
class QueueStorageIT extends QueueFixture {
    @Test
    void aFullDiskPausesDispatchAndLosesNoResult() {
        String filler = smallDisk();
        String job = submitLine("echo {n} >> ran; " + gate("go") + "; exit {n}", "-p", "n=5,0,0");
        box.awaitLines("ran", 1);
        fill(filler);
        box.open("go");

        until(() -> assertThat(Sandbox.read(Path.of(filler).resolveSibling("agent.log")))
                .contains("paused"));
        assertThat(box.stoker("why", job + ".1").out()).contains("is full");
        assertThat(box.stoker("doctor").exits(1).out()).contains("stoker clean");
        Result refused = box.stoker("submit", "--ids", "A", "-c", "true").exits(3);
        assertThat(refused.out()).isEmpty();
        assertThat(refused.err()).contains("full");
        assertThat(box.lines("ran")).hasSize(1);

        box.shell("rm " + filler).succeeds();
        box.stoker("wait", job).exits(1);
        assertThat(box.tasks(job)).extracting(task -> task.integer("exit_code")).containsExactly(5, 0, 0);
        assertThat(box.lines("ran")).hasSize(3);
        assertThat(jobs()).hasSize(1);
    }

    @Test
    void statusAndCleanWorkOnAFullDiskWithoutAnAgent() {
        String filler = smallDisk();
        box.stoker("run", "--ids", "A", "-c", "true").succeeds();
        fill(filler);

        assertThat(box.shell("for i in 1 2 3; do stoker status & done; wait").lines())
                .filteredOn(line -> line.contains("succeeded"))
                .hasSize(3);
        box.stoker("clean", "--all").succeeds();
        assertThat(jobs()).isEmpty();
    }

    @Test
    void aLogSaysWhereAFullDiskHasCostOutput() {
        String filler = smallDisk();
        String job = submitLine(
                "echo before; " + gate("full") + "; seq 50000; echo > written; " + gate("go") + "; echo after");
        until(() -> assertThat(box.stoker("logs", job).lines()).containsExactly("before"));
        fill(filler);
        box.open("full");
        box.awaitLines("written", 1);
        box.shell("rm " + filler).succeeds();
        until(() -> assertThat(box.stoker("logs", job).out()).contains("output may be missing here"));
        box.open("go");

        box.stoker("wait", job).succeeds();
        assertThat(box.stoker("logs", job).lines()).startsWith("before").endsWith("after");
    }

    @Test
    void aTaskCanBeCancelledOnAFullDisk() {
        String filler = smallDisk();
        String job = submitLine("echo $$ > task; " + gate("never"));
        int task = pidIn("task");
        fill(filler);

        box.stoker("cancel", job).succeeds();
        awaitEnd(task);
        box.awaitStates(job, "cancelled");
    }

    @Test
    void hostsThatShareAHomeHaveQueuesOfTheirOwnWithoutSharedMemory() {
        Result result = box.shell("""
                mkdir export nfs
                exec unshare -rmu bash -ec '
                  bindfs export nfs
                  export STOKER_HOME=$PWD/nfs/state
                  for host in alpha beta; do
                    echo "import socket; socket.sethostname(\\"$host\\")" | python3
                    stoker submit --ids A -c "echo $host"
                    stoker wait 1
                    stoker logs 1
                  done
                  find export -name "queue.db-shm" -o -name "queue.db-wal"'
                """).succeeds();

        assertThat(result.lines()).containsExactly("1", "alpha", "1", "beta");
        assertThat(box.work.resolve("export/state/alpha/queue.db")).exists();
        assertThat(box.work.resolve("export/state/beta/queue.db")).exists();
    }

    @Test
    void aQueueOfANewerFormatIsRefusedUntouched() {
        box.stoker("status").succeeds();
        // SQLite keeps the user's version in bytes 60 to 63.
        box.shell("printf '\\143' | dd of=\"$STOKER_HOME/queue.db\" bs=1 seek=63 conv=notrunc")
                .succeeds();

        assertRefusedUntouched("format 99 from a newer Stoker");
    }

    @Test
    void aDamagedQueueIsReportedAndKept() {
        box.stoker("status").succeeds();
        box.shell("echo 'not a database at all' | dd of=\"$STOKER_HOME/queue.db\" conv=notrunc")
                .succeeds();

        assertRefusedUntouched("is damaged");
        box.stoker("agent", "stop").succeeds();
    }

    @Test
    void anAgentLeavesWhenItsQueueIsRemovedAndANewOneIsServed() {
        box.stoker("agent", "start").succeeds();
        box.stoker("wait", submitLine("true")).succeeds();
        int first = agent().integer("pid");
        box.shell("kill -STOP " + first + "; rm \"$STOKER_HOME\"/queue.db*").succeeds();
        submitLine("echo >> ran");
        Processes.signal(first, Processes.CONT);

        awaitEnd(first);
        assertThat(box.awaitLines("ran", 1)).hasSize(1);
    }

    @Test
    void aDirectoryThatAllUsersShareIsNotMadeTheHome() {
        box.shell("mkdir -m 1777 \"$STOKER_HOME\"").succeeds();

        assertThat(box.stoker("status").exits(3).err()).contains("shared by all users");
        assertThat(box.shell("stat -c %a \"$STOKER_HOME\"").lines()).containsExactly("1777");
    }

    private void assertRefusedUntouched(String reason) {
        String before = Sandbox.read(box.home.resolve("queue.db"));

        assertThat(box.stoker("submit", "-c", "true").exits(3).err()).contains(reason);
        assertThat(box.stoker("doctor").exits(1).out()).contains(reason);
        assertThat(Sandbox.read(box.home.resolve("queue.db"))).isEqualTo(before);
    }

    /** Returns the path of a file on the home's disk. */
    private String smallDisk() {
        return enterNamespace("mkdir " + box.home + "; mount -t tmpfs -o size=4m,mode=700 none " + box.home) + box.home
                + "/filler";
    }

    private void fill(String filler) {
        assertThat(box.shell("cat /dev/zero > " + filler).err()).contains("No space left");
    }
}
