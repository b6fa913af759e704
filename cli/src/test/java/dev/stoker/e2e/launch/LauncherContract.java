package dev.stoker.e2e.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.PythonProject;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.json.Json;
import dev.stoker.os.Cores;
import dev.stoker.os.Processes;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What a task can rely on, however it is started. */
abstract class LauncherContract {
    /** Task 0 ends at once. The others note their pid, and exit with 7 when the gate opens. */
    static final String WAITING = """
            import heavy, os, sys, time
            if os.environ["STOKER_TASK"] != "0":
                with open("pids", "a") as pids: print(os.getpid(), file=pids)
                while not os.path.exists("go"): time.sleep(0.02)
                print("went on")
                sys.exit(7)
            """;

    final Sandbox box = new Sandbox();
    final PythonProject python = new PythonProject(box);

    abstract String flags();

    /** How often the package is imported for this many tasks, which shows how they were started. */
    abstract int importsFor(int tasks);

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void aTaskHasItsOwnLogMarkGroupAndVariablesAndItsSubmittersConditions() {
        box.write("place/task.py", """
                import heavy, json, os, resource, signal, sys
                print(json.dumps({
                    "mark": resource.getrlimit(10)[0], "leads": os.getpgrp() == os.getpid(), "arguments": sys.argv,
                    "variables": [os.environ[name] for name in ("STOKER_TASK", "STOKER_GPUS", "ODD")],
                    "directory": os.getcwd(), "umask": os.umask(0), "limit": resource.getrlimit(0)[0],
                    "cores": sorted(os.sched_getaffinity(0)), "stdin": sys.stdin.read(),
                    "open": sorted(os.listdir("/proc/self/fd"))[:6],
                    "signals": [line for line in open("/proc/self/status") if line.startswith(("SigBlk", "SigIgn"))],
                    "title": open("/proc/self/cmdline", "rb").read().split(b"\\0")[1].decode()}))
                print("to stderr", file=sys.stderr)
                """);
        box.shell("cd place; umask 027; ulimit -St 777; ODD=$'a\\n\\xff' stoker run " + flags()
                        + " --ids a --cpus 1 --chunks 3 -- python task.py {chunk} '' $'\\xfe *'")
                .succeeds();
        for (int index = 0; index < 3; index++) {
            List<String> log = box.stoker("logs", "1." + index).lines();
            assertThat(log).hasSize(2).endsWith("to stderr");
            Json seen = Json.parse(log.getFirst());
            assertThat(seen.number("mark")).isGreaterThanOrEqualTo(1L << 61);
            assertStandsAlone(seen);
            assertThat(seen.strings("arguments")).containsExactly("task.py", "" + index, "", "\udcfe *");
            assertThat(seen.strings("variables")).containsExactly("" + index, "a", "a\n\udcff");
            assertThat(seen.string("directory")).isEqualTo(box.work + "/place");
            assertThat(List.of(seen.integer("umask"), seen.integer("limit"))).containsExactly(0x17, 777);
            assertThat(seen.integers("cores")).containsExactly(Cores.allowed().getFirst());
            assertThat(seen.string("stdin")).isEmpty();

            // Python itself ignores PIPE and XFSZ.
            assertThat(seen.strings("signals"))
                    .containsExactly("SigBlk:\t0000000000000000\n", "SigIgn:\t0000000001001000\n");
            assertThat(seen.string("title")).isEqualTo("task.py");
        }
        assertThat(python.imports("heavy")).isEqualTo(importsFor(3));
        python.awaitNoProcess();
    }

    @Test
    void theExitCodeIsTheTasksOwn() {
        box.write("task.py", "import heavy, os, sys\nexec(sys.argv[1])");
        box.write("lines", """
                python task.py pass
                python task.py 'sys.exit(42)'
                python task.py 'os._exit(255)'
                python task.py 'raise ValueError'
                python task.py 'sys.exit("words")'
                python task.py 'os.kill(os.getpid(), 9)'
                python task.py 'os.kill(os.getpid(), 11)'
                python task.py 'os.kill(os.getpid(), 2)'
                python task.py 'os.killpg(0, 9)'
                """);
        run("lines").finish().exits(1);
        assertThat(box.tasks("1"))
                .extracting(task -> task.integer("exit_code"))
                .containsExactly(0, 42, 255, 1, 1, 137, 139, 130, 137);
    }

    @Test
    void aLinesAssignmentsRedirectionsAndPipesApply() {
        box.write(
                "sub/task.py",
                "import heavy, os, sys\nprint(os.environ['A'], sys.stdin.read())\nos.write(3, b'three')");
        box.write("sub/input", "in");
        run("--chunks 3 -c 'cd sub && A=\"x y\" python task.py <input 3>3-{chunk} | tr a-z A-Z >out-{chunk}'")
                .finish()
                .succeeds();
        assertThat(box.lines("sub/out-2")).containsExactly("X Y IN");
        assertThat(box.lines("sub/3-2")).containsExactly("three");
        assertThat(python.imports("heavy")).isEqualTo(importsFor(3));
    }

    @Test
    void theSetUpRunsBeforeEachTaskAndAFailureInFrontOfTeeCounts() {
        box.write("task.py", "import heavy, os, sys\nprint(os.environ['A'], sys.argv[1])\nsys.exit(5)");
        run("--chunks 3 --setup 'export A=a; B=b' -c 'python task.py $B | tee -a out'")
                .finish()
                .exits(1);

        assertThat(box.lines("out")).containsExactly("a b", "a b", "a b");
        assertThat(box.tasks("1")).extracting(task -> task.integer("exit_code")).containsOnly(5);
        assertThat(python.imports("heavy")).isEqualTo(importsFor(3));
    }

    @Test
    void noOutputIsLostHoweverItIsWrittenEvenWithoutAnAgent() {
        box.write("task.py", """
        import heavy, os, subprocess, time
        print("one")
        with open("/dev/stderr", "w") as again: print("two", file=again)
        if os.environ["STOKER_TASK"] != "0":
            with open("pids", "a") as pids: print(os.getpid(), file=pids)
            while not os.path.exists("go"): time.sleep(0.02)
        subprocess.run("echo three | tee /dev/stdout; seq 50000 > /dev/stderr", shell=True)
        """);
        Started run = run("--chunks 2 -- python task.py");
        awaitTask();
        run.signal(Processes.KILL);
        run.end();
        box.open("go");
        python.awaitNoProcess();

        for (String task : List.of("1.0", "1.1")) {
            assertThat(box.stoker("logs", task).lines())
                    .hasSize(50_004)
                    .startsWith("one", "two", "three", "three", "1")
                    .endsWith("50000");
        }
    }

    @Test
    void aCancelledTaskGetsOneTermAndTimeToUseIt() {
        box.write("task.py", """
                import signal
                def note(*_):
                    with open("terms", "a") as terms: print("term", file=terms)
                signal.signal(signal.SIGTERM, note)
                """ + WAITING);
        Started run = run("--grace 10m --chunks 2 -- python task.py");
        int task = awaitTask();
        Started cancel = box.start("cancel", "1");
        box.awaitLines("terms", 1);
        assertThat(Sandbox.isAlive(task)).isTrue();
        box.open("go");
        cancel.finish().succeeds();
        run.finish().exits(1);
        assertThat(box.lines("terms")).hasSize(1);
        assertThat(box.states("1")).containsExactly("succeeded", "cancelled");
    }

    @Test
    void theDeviceIsHandedOnOnlyWhenWhatATaskLeftBehindIsGone() {
        box.write("task.py", """
                import fcntl, heavy, subprocess
                lock = open("device", "w")
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                subprocess.Popen(["sleep", "600"], start_new_session=True, pass_fds=[lock.fileno()])
                """);
        run("--chunks 3 -- python task.py").finish().succeeds();
        python.awaitNoProcess();
    }

    @Test
    void aTaskOutlivesItsAgentAndIsAdopted() {
        box.write("task.py", WAITING);
        Started first = run("--chunks 2 -- python task.py");
        int task = awaitTask();
        first.signal(Processes.KILL);
        first.end();
        Sandbox.until(() -> assertThat(python.parents()).isEmpty());
        assertThat(Sandbox.isAlive(task)).isTrue();
        box.stoker("reserve", "--ids", "a", "--no-wait").exits(1);
        Started second = run("--resume --chunks 2 -- python task.py");
        Sandbox.until(() -> assertThat(second.err()).contains("job 1"));
        box.open("go");
        second.finish().exits(1);
        assertWentOn();
    }

    @Test
    void aTaskOfASharedDirectoryEndsWithItsAgent() {
        box.write("task.py", WAITING);
        Started run = run("--shared job --chunks 2 -- python task.py");
        awaitTask();
        run.signal(Processes.KILL);
        python.awaitNoProcess();
    }

    void assertStandsAlone(Json seen) {
        assertThat(seen.flag("leads")).isTrue();
        assertThat(seen.strings("open")).containsExactly("0", "1", "2", "27", "28", "29");
    }

    Started run(String arguments) {
        return box.startShell("exec stoker run " + flags() + " --ids a " + arguments);
    }

    int awaitTask() {
        return Integer.parseInt(box.awaitLines("pids", 1).getFirst());
    }

    void assertWentOn() {
        Json task = box.tasks("1").get(1);
        assertThat(List.of(task.integer("exit_code"), task.integer("attempts"))).containsExactly(7, 1);
        assertThat(box.stoker("logs", "1.1").lines()).containsExactly("went on");
    }
}
