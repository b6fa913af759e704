package dev.stoker.e2e.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.PythonProject;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.json.Json;
import dev.stoker.os.Processes;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Quick warm tasks, whose keeper hands them to a client that has stayed. */
class WarmRelayIT {
    private static final int TASKS = 20;
    private static final String JOB = "--chunks " + TASKS + " -- python task.py {chunk} '' $'\\xfe *'";

    /** {@code stand_in} is the shell that waits for this task, or None if the task has a client of its own. */
    private static final String TASK = """
            import glob, heavy, os, resource, signal, sys, time
            def is_stand_in(pid):
                try:
                    is_own = resource.prlimit(pid, 10) == resource.getrlimit(10)
                    return is_own and open(f"/proc/{pid}/cmdline", "rb").read().endswith(b"stoker-client\\0")
                except OSError:
                    return False
            def note(file, *words):
                with open(file, "a") as lines: print(*words, file=lines)
            stand_in = next(filter(is_stand_in, (int(path[6:]) for path in glob.glob("/proc/[0-9]*"))), None)
            note("ran", sys.argv[1])
            """;

    /** The first relayed task waits for the gate. */
    private static final String WAITING = TASK + """
            if stand_in and not os.path.exists("waits"):
                signal.signal(signal.SIGTERM, lambda *_: note("terms", "term"))
                note("waits", sys.argv[1], os.getpid(), stand_in)
                while not os.path.exists("go"): time.sleep(0.02)
                print("went on")
                sys.exit(7)
            """;

    private final Sandbox box = new Sandbox();
    private final PythonProject python = new PythonProject(box);

    private record Waiting(int index, int task, int standIn) {
        int keeper() {
            return Processes.session(standIn);
        }
    }

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void aRelayedTaskSeesWhatAnyOtherDoes() {
        box.write("task.py", TASK + """
                if stand_in: note("relayed", sys.argv[1])
                own = ("STOKER_TASK", "STOKER_ATTEMPT", "STOKER_PORT", "STOKER_METRICS", "MASTER_PORT", "PET_MASTER_PORT")
                print(os.environ["STOKER_TASK"], sys.argv[1])
                print(ascii([
                    sys.argv[2:], sorted(each for each in os.environ.items() if each[0] not in own), os.getcwd(),
                    os.getpgrp() == os.getpid(), sys.stdin.read(), os.get_blocking(1), os.sched_getaffinity(0),
                    [os.readlink(f"/proc/self/fd/{number}") for number in (0, 1, 2, 27, 28, 29)],
                    [line for line in open("/proc/self/status") if line.startswith(("SigBlk", "SigIgn"))]]), flush=True)
                print("last", file=open("/dev/stderr", "w"), flush=True)
                sys.exit(int(sys.argv[1]))
                """);
        box.shell("ODD=$'a\\n\\xff' stoker run --warm --ids a --cpus 1 --success-codes $(seq -s, 0 " + TASKS + ") "
                        + JOB)
                .succeeds();

        assertEachRanOnce();
        assertExitCodes(index -> index);
        String last = box.lines("relayed").getLast();
        String seenFirst = box.stoker("logs", "1.0").lines().get(1);
        assertThat(box.stoker("logs", "1." + last).lines()).containsExactly(last + " " + last, seenFirst, "last");
        python.awaitNoProcess();
    }

    @ParameterizedTest
    @ValueSource(strings = {"relay", "stand-in", "watcher"})
    void aTaskEndsWithItsKilledHelperAndTheOthersRun(String helper) {
        box.write("task.py", WAITING);
        Started run = run(JOB);
        Waiting waiting = awaitRelayed();
        int victim = switch (helper) {
            case "relay" -> relayOf(waiting);
            case "stand-in" -> waiting.standIn;
            default -> Processes.stat(waiting.task).orElseThrow().parent();
        };
        Processes.signal(victim, Processes.KILL);
        run.finish().exits(1);

        assertThat(Sandbox.isAlive(waiting.task)).isFalse();
        assertEachRanOnce();
        assertExitCodes(index -> index == waiting.index ? 137 : 0);
        python.awaitNoProcess();
    }

    @Test
    void aKilledKeeperIsNoticedWhileItsTaskRuns() {
        box.write("task.py", WAITING);
        Started run = run("--grace 1s " + JOB);
        Waiting waiting = awaitRelayed();
        Processes.signal(waiting.keeper(), Processes.KILL);
        run.end();

        assertThat(Sandbox.isAlive(waiting.task)).isFalse();
        assertThat(box.lines("ran")).contains(Integer.toString(TASKS - 1));
        python.awaitNoProcess();
    }

    @Test
    void aCancelledTaskGetsOneTermAndTimeToUseIt() {
        box.write("task.py", WAITING);
        Started run = run("--grace 10m " + JOB);
        Waiting waiting = awaitRelayed();
        Started cancel = box.start("cancel", "1");
        box.awaitLines("terms", 1);
        box.open("go");
        cancel.finish().succeeds();
        run.finish().exits(1);

        assertThat(box.lines("terms")).hasSize(1);
        assertThat(box.stoker("logs", "1." + waiting.index).lines()).containsExactly("went on");
    }

    @Test
    void aTaskOutlivesItsAgentAndIsAdopted() {
        box.write("task.py", WAITING);
        Started first = run(JOB);
        Waiting waiting = awaitRelayed();
        first.signal(Processes.KILL);
        first.end();
        Sandbox.until(() -> assertThat(python.parents()).isEmpty());
        Started second = run("--resume " + JOB);
        Sandbox.until(() -> assertThat(second.err()).contains("job 1"));
        box.open("go");
        second.finish().exits(1);

        Json adopted = box.tasks("1").get(waiting.index);
        assertThat(List.of(adopted.integer("exit_code"), adopted.integer("attempts")))
                .containsExactly(7, 1);
        assertEachRanOnce();
        python.awaitNoProcess();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "stoker run --warm --ids a --setup 'export A=$STOKER_TASK' --chunks 4 -- python task.py",
                "stoker run --warm --ids a --chunks 4 -- wrapped/python task.py",
                "stoker run --warm --ids a --chunks 4 -- $PWD/wrapped/python task.py",
                "PATH=$PWD/wrapped:$PATH stoker run --warm --ids a --chunks 4 -- python task.py",
                "PATH=wrapped:$PATH stoker run --warm --ids a --chunks 4 -- python task.py"
            })
    void whatComesBeforePythonRunsForEachTask(String line) {
        writeWrapper();
        box.shell(line).succeeds();

        assertThat(box.lines("seen")).containsExactly("0", "1", "2", "3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"A=0 python", "wrapped/python", "WORK/wrapped/python"})
    void aLineDoesNotLendItsVariablesToTheNext(String start) {
        writeWrapper();
        box.write("lines", start.replace("WORK", box.work.toString()) + " task.py\n" + "python task.py\n".repeat(2));
        run("lines").finish().succeeds();

        assertThat(box.lines("seen")).containsExactly("0", "None", "None");
    }

    @Test
    void aStoppedRelayDoesNotHoldUpTheNextTask() {
        box.write("task.py", WAITING);
        Started run = run(JOB);
        Waiting waiting = awaitRelayed();
        Processes.signal(relayOf(waiting), Processes.STOP);
        Processes.signal(waiting.standIn, Processes.KILL);
        run.finish().exits(1);

        assertEachRanOnce();
        assertExitCodes(index -> index == waiting.index ? 137 : 0);
        python.awaitNoProcess();
    }

    private void writeWrapper() {
        box.write("task.py", "import os\nprint(os.environ.get('A'), file=open('seen', 'a'))");
        box.write(
                "wrapped/python",
                "#!/bin/bash\nexport A=$STOKER_TASK PATH=" + box.root + "/venv/bin\nexec python \"$@\"");
        box.shell("chmod +x wrapped/python").succeeds();
    }

    private Started run(String arguments) {
        return box.startShell("exec stoker run --warm --ids a " + arguments);
    }

    private Waiting awaitRelayed() {
        String[] words = box.awaitLines("waits", 1).getFirst().split(" ", -1);
        return new Waiting(Integer.parseInt(words[0]), Integer.parseInt(words[1]), Integer.parseInt(words[2]));
    }

    private int relayOf(Waiting waiting) {
        return python.relays().stream()
                .flatMap(pid -> Processes.stat(pid).stream())
                .filter(stat -> stat.group() == waiting.keeper())
                .findFirst()
                .orElseThrow()
                .pid();
    }

    private void assertExitCodes(IntUnaryOperator ofIndex) {
        assertThat(box.tasks("1"))
                .extracting(task -> task.integer("exit_code"))
                .containsExactlyElementsOf(
                        IntStream.range(0, TASKS).map(ofIndex).boxed().toList());
    }

    private void assertEachRanOnce() {
        assertThat(box.lines("ran"))
                .containsExactlyElementsOf(
                        IntStream.range(0, TASKS).mapToObj(Integer::toString).toList());
    }
}
