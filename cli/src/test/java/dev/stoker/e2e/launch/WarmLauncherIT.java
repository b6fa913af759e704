package dev.stoker.e2e.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.os.Processes;
import dev.stoker.os.Self;
import org.junit.jupiter.api.Test;

class WarmLauncherIT extends LauncherContract {
    @Override
    String flags() {
        return "--warm";
    }

    /** Once by the first task, and once by the parent. */
    @Override
    int importsFor(int tasks) {
        return 2;
    }

    @Test
    void theParentsDeathLosesNoTask() {
        box.write("task.py", WAITING);
        Started run = run("--success-codes 0,7 --chunks 4 -- python task.py");
        awaitTask();
        assertThat(python.parents()).hasSize(1).allMatch(pid -> Processes.signal(pid, Processes.KILL));
        box.open("go");
        run.finish().succeeds();
        assertWentOn();
        assertThat(box.lines("pids")).hasSize(3);
        assertThat(python.imports("heavy")).isEqualTo(4);
    }

    @Test
    void aTaskWhoseWatcherIsKilledEndsToo() {
        box.write("task.py", WAITING);
        Started run = run("--chunks 2 -- python task.py");
        int task = awaitTask();
        Processes.signal(Processes.stat(task).orElseThrow().parent(), Processes.KILL);
        run.finish().exits(1);
        assertThat(Sandbox.isAlive(task)).isFalse();
        assertThat(box.tasks("1").get(1).integer("exit_code")).isEqualTo(137);
    }

    @Test
    void theParentLeavesWithItsJobWhileTheBackgroundAgentStays() {
        box.write("task.py", "import heavy");
        box.stoker("wait", box.submit("--warm", "--ids", "a", "--chunks", "3", "--", "python", "task.py"))
                .succeeds();
        assertThat(python.imports("heavy")).isEqualTo(2);
        Sandbox.until(() -> assertThat(python.parents()).isEmpty());
        assertThat(box.processes()).hasSize(1);
    }

    @Test
    void anotherUserNeedsNoRoot() {
        box.write(
                "task.py",
                "import json, os\nprint(os.getuid(), open('/proc/self/comm').read().strip(), open(f'/proc/{os.getppid()}/comm').read())");
        assumeTrue(Self.uid() == 0, "only root can act as another user");
        assertThat(box.shell("""
                mkdir -m 777 ../plain
                setpriv --reuid 12345 --regid 12345 --clear-groups env STOKER_HOME=$HOME/plain/home \
                  STOKER_BOARD=$HOME/plain/board stoker run --warm --ids a --print --chunks 2 -- python task.py
                """).succeeds().out()).contains("12345 python stoker-watcher");
    }
}
