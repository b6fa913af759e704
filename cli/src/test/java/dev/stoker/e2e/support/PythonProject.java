package dev.stoker.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.os.Disk;
import java.nio.file.Path;
import java.util.List;

/** Gives a sandbox a virtual environment as {@code python}. Its package {@code heavy} counts how often it is imported. */
public final class PythonProject {
    private final Sandbox box;
    private final String packages;

    public PythonProject(Sandbox box) {
        this.box = box;
        assumeTrue(box.shell("type python3").code() == 0, "python3 is not installed");
        packages = box.shell("python3 -m venv --without-pip ../venv && echo ../venv/lib/python3*/site-packages")
                .succeeds()
                .out()
                .strip();
        box.environment.merge("PATH", box.root + "/venv/bin", (path, first) -> first + ":" + path);
        install("heavy", "");
    }

    /** Each import of the module adds a line to the file NAME.imports. */
    public void install(String name, String source) {
        box.write(
                packages + "/" + name + ".py",
                "with open('" + box.work + "/" + name + ".imports', 'a') as _log: _log.write('x\\n')\n" + source);
    }

    public int imports(String name) {
        return box.lines(name + ".imports").size();
    }

    /** The warm parents that were started from the sandbox. */
    public List<Integer> parents() {
        return box.processes().stream()
                .filter(pid -> proc(pid, "cmdline").contains("stoker_warm.parent")
                        && !proc(pid, "comm").contains("watcher"))
                .toList();
    }

    public List<Integer> relays() {
        return box.processes().stream()
                .filter(pid -> proc(pid, "cmdline").startsWith("stoker-relay"))
                .toList();
    }

    public void awaitNoProcess() {
        Sandbox.until(() -> assertThat(box.processes()).isEmpty());
    }

    private static String proc(int pid, String file) {
        return Disk.text(Path.of("/proc/" + pid + "/" + file)).orElse("");
    }
}
