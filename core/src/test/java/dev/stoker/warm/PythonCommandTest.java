package dev.stoker.warm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Command;
import dev.stoker.os.Disk;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PythonCommandTest {
    /** The caret shows where the interpreter's arguments go. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "python^ a.py",
                "  python3.12^\t-m pack >log 2>&1 && echo done",
                "~/envs/x/bin/python^ a.py |& tee log",
                "A='python x' B=\"$HOME python y\" ${ENV}/bin/python3^ a.py &>log",
                "cd 'a b' && python^ -u a.py"
            })
    void argumentsGoRightAfterTheInterpreter(String marked) {
        Command line = new Command.Line(marked.replace("^", ""));
        assertThat(PythonCommand.obstacle(line)).isEmpty();
        assertThat(PythonCommand.withArguments(line, List.of("-x", "y z")).shellLine())
                .isEqualTo(marked.replace("^", " -x 'y z'"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "python",
                "python -c pass",
                "python2 a.py",
                "ipython a.py",
                "pythonic a.py",
                "echo python a.py",
                "A=python a.py",
                "A=$(x python a.py) true",
                "python a.py & wait",
                "ssh host python a.py",
                "A=/bin/python a.py"
            })
    void otherLinesAreLeftAlone(String line) {
        assertThat(PythonCommand.obstacle(new Command.Line(line))).isPresent();
    }

    @Test
    void everyModuleOfTheHelperIsUnpacked() {
        assertThat(Disk.list(Path.of("src/main/python/stoker_warm").toAbsolutePath()).stream()
                        .map(file -> file.getFileName().toString())
                        .filter(name -> name.endsWith(".py")))
                .containsExactlyInAnyOrderElementsOf(
                        Helper.MODULES.stream().map(name -> name + ".py").toList());
    }
}
