package dev.stoker.e2e.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.PythonProject;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A warm task does what a cold one does, or runs cold and says why. */
class WarmFidelityIT {
    private static final String READS_MODE = "import os\nMODE = os.environ.get('MODE')";

    private final Sandbox box = new Sandbox();
    private final PythonProject python = new PythonProject(box);

    @AfterEach
    void close() {
        box.close();
    }

    /** The package's source, and the script's. */
    static Stream<Arguments> forked() {
        return Stream.of(
                Arguments.argumentSet("the main module", "", """
                        import heavy, sys, __main__
                        print(list(globals()), __file__, __spec__, __package__, __doc__, type(__loader__), sys.argv)
                        print(sys.path, vars(__main__) is globals(), sys.flags, sys.orig_argv)
                        """),
                Arguments.argumentSet("a traceback through the user's module", "", """
                        import heavy
                        open("own.py", "w").write("def f():\\n    1 / 0\\nf()")
                        try: import missing
                        except ImportError: import own
                        """),
                Arguments.argumentSet("a warning's place", "", """
                        import heavy
                        open("own.py", "w").write("import warnings\\nwarnings.warn('old', stacklevel=2)")
                        import own
                        """),
                Arguments.argumentSet("the order of the end", "import atexit\natexit.register(print, 'package')", """
                        import atexit, heavy, threading
                        class Last:
                            def __del__(self): print("freed", atexit.__name__)
                        last = Last()
                        atexit.register(print, "script")
                        threading.Thread(target=lambda: (threading.main_thread().join(), print("thread"))).start()
                        """),
                Arguments.argumentSet("files that are left open", "held = []", """
                        import ctypes, gzip, heavy, os
                        task = int(os.environ["STOKER_TASK"])
                        if task:
                            print(open("plain").read(), open("held").read(), gzip.open("packed", "rt").read())
                        plain = open("plain", "w")
                        heavy.held += [open("held", "w"), gzip.open("packed", "wt")]
                        for file in plain, *heavy.held: file.write(f"from {task}")
                        ctypes.CDLL(None).puts(b"from C")
                        """),
                Arguments.argumentSet("a variable set before the import", READS_MODE, """
                        import os
                        print(os.environ.get("MODE"))
                        os.environ["MODE"] = "quick"
                        os.environ["UNREAD"] = os.environ["STOKER_TASK"]
                        import heavy
                        print(heavy.MODE)
                        """),
                Arguments.argumentSet(
                        "what the import prints and sets",
                        "import os, sys\nprint('out')\nprint('err', file=sys.stderr)\nos.environ['SET'] = 'yes'",
                        """
                        import os, sys
                        print("heavy" in sys.modules, os.environ.get("SET"))
                        import heavy
                        print("heavy" in sys.modules, os.environ.get("SET"))
                        """),
                Arguments.argumentSet("a late import, and the user's module afresh", "", """
                        import os, sys
                        sys.dont_write_bytecode = True
                        open("own.py", "w").write(f"def f():\\n    import heavy\\n    print({os.environ['STOKER_TASK']})")
                        import own
                        own.f()
                        """),
                Arguments.argumentSet(
                        "an import that draws before the script seeds", "import random\nrandom.random()", """
                        import heavy, random
                        random.seed(1)
                        print(random.random())
                        """),
                Arguments.argumentSet("child processes", "", """
                        import multiprocessing as mp, subprocess
                        def square(x): return x * x
                        if __name__ == "__main__":
                            import heavy
                            for method in "fork", "spawn":
                                with mp.get_context(method).Pool(1) as pool: print(pool.map(square, [2, 3]))
                            subprocess.run("echo $STOKER_TASK", shell=True)
                        """));
    }

    @ParameterizedTest
    @MethodSource
    void forked(String library, String script) {
        python.install("heavy", library);
        box.write("task.py", script);
        assertThat(compare("python task.py {chunk}")).doesNotContain("--warm:");
        assertThat(python.imports("heavy")).isEqualTo(2 + 3);
    }

    /** The package's source, the script's, and the reason that the user is given. */
    static Stream<Arguments> cold() {
        String thread = "import threading, time\nthreading.Thread(target=time.sleep, args=[600], daemon=True).start()";
        String nativeThread = "import _thread, time\n_thread.start_new_thread(time.sleep, (600,))";
        return Stream.of(
                Arguments.of(thread, "import heavy", "importing heavy starts a thread"),
                Arguments.of(nativeThread, "import heavy", "importing heavy starts a thread"),
                Arguments.of("file = open('task.py')", "import heavy\nprint(heavy.file.read())", "task.py open"),
                Arguments.of(
                        "import random\nrandom.random()",
                        "import random\nrandom.seed(1)\nimport heavy\nprint(random.random())",
                        "draws random numbers"),
                Arguments.of(
                        "import random\nrandom.seed(1)",
                        "import heavy, random\nprint(random.random())",
                        "importing heavy seeds random"),
                Arguments.of("import own", "open('own.py', 'w')\nimport heavy", "own.py, which is not installed"),
                Arguments.of("import os\nprint(os.environ['STOKER_TASK'])", "import heavy", "depends on STOKER_TASK"),
                Arguments.of(
                        READS_MODE,
                        "import os, sys\nos.environ['MODE'] = sys.argv[1]\nimport heavy\nprint(heavy.MODE)",
                        "depends on MODE"),
                Arguments.of(
                        READS_MODE,
                        "import os, sys\nif sys.argv[1] == '2': os.environ['MODE'] = 'on'\nimport heavy\nprint(heavy.MODE)",
                        "depends on MODE"));
    }

    @ParameterizedTest(name = "{index}: {2}")
    @MethodSource
    void cold(String library, String script, String reason) {
        python.install("heavy", library);
        box.write("task.py", script);
        assertThat(compare("python task.py {chunk}")).contains("--warm: task.py starts cold, because", reason);
    }

    @Test
    void aModuleAndTheInterpretersOptions() {
        box.write("pack/__init__.py", "");
        box.write(
                "pack/__main__.py",
                "import heavy, sys\nprint(__spec__.name, __debug__, sys.argv, sys.path, sys.warnoptions)\n1 / 0");
        assertThat(compare("python -u -O -W error -m pack {chunk}")).doesNotContain("--warm:");
        assertThat(python.imports("heavy")).isEqualTo(2 + 3);
    }

    @Test
    void whatPythonRefusesIsRefusedInItsOwnWords() {
        box.write("1.py", "def (");
        box.write("2.py", "# coding: nonsense");
        assertThat(compare("python {chunk}.py")).contains("0.py is not a readable .py file");
    }

    @Test
    void theParentNeverImportsWhatStartsCuda() {
        box.write(
                "driver.c",
                "int up; int cuInit(int f) { up = 1; return 0; } int cuDeviceGetCount(int *n) { return up ? 0 : 3; }");
        box.shell("gcc -shared -fPIC -Wl,-soname,libcuda.so.1 -o libcuda.so.1 driver.c")
                .succeeds();
        python.install("heavy", "import ctypes\ndriver = ctypes.CDLL('./libcuda.so.1')");
        python.install("eager", "import heavy\nheavy.driver.cuInit(0)");
        box.write("task.py", "import heavy, eager");
        assertThat(warm("python task.py").succeeds().err())
                .contains("task.py makes some of its imports itself, because importing eager touches the GPU");
        assertThat(List.of(python.imports("heavy"), python.imports("eager"))).containsExactly(2, 3);
    }

    @Test
    void aChangedPackageRenewsTheParent() {
        python.install("heavy", "VERSION = 1");
        box.write("task.py", """
                import heavy, sys
                print(heavy.VERSION)
                if sys.argv[1] == "1": open(heavy.__file__, "a").write("0")
                """);
        assertThat(warm("python task.py {chunk}").succeeds().lines()).containsExactly("1", "1", "10");
    }

    @Test
    void aNewFileOfTheUsersTakesAnInstalledModulesPlace() {
        box.write("task.py", "import heavy, sys\nif sys.argv[1] == '1': open('heavy.py', 'w').write('print(\"own\")')");
        Result result = warm("python task.py {chunk}").succeeds();
        assertThat(result.lines()).containsExactly("own");
        assertThat(result.err()).contains("heavy.py takes the place of an installed module");
    }

    @Test
    void aDifferenceThatShowsOnlyAtTheImportStartsTheTaskAgain() {
        python.install("heavy", READS_MODE);
        box.write("task.py", """
                import os, sys
                os.environ.update({"MODE": "on"} if sys.argv[1] == "1" else {})
                import heavy
                print(heavy.MODE)
                """);
        assertThat(warm("python task.py {chunk}").succeeds().lines())
                .containsExactly(
                        "None",
                        "stoker: starting again without --warm, because importing heavy depends on MODE, which differs between tasks",
                        "on",
                        "None");
    }

    @Test
    void tasksWithOtherVariablesHaveAnotherParent() {
        python.install("heavy", READS_MODE);
        box.write("task.py", "import heavy\nprint(heavy.MODE)");
        assertThat(box.shell("stoker run --warm --ids a --print -p n=1..3 -p mode=a,b -c 'MODE={mode} python task.py'")
                        .succeeds()
                        .lines())
                .containsExactly("a", "b", "a", "b", "a", "b");
        assertThat(python.imports("heavy")).isEqualTo(4);
    }

    private Result warm(String command) {
        return box.shell("stoker run --warm --ids a --print --chunks 3 -- " + command);
    }

    /** Runs three tasks in both ways, and returns what Stoker said of the warm ones. */
    private String compare(String command) {
        Result warm = warm(command);
        Result cold = box.shell("stoker run --ids a --print --chunks 3 -- " + command);
        assertThat(warm.out()).isEqualTo(cold.out());
        assertThat(warm.code()).isEqualTo(cold.code());
        return warm.err();
    }
}
