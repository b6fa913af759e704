package dev.stoker.input;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScriptCheckTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "./fit --into a",
                "cd x && ./fit",
                "cd x; ./fit; cd ..",
                "cd x || exit 1; ./fit",
                "(cd x; ./fit)",
                "A=1 B='x y' ./fit lr=$A",
                "A=1; ./fit $A",
                "export A=1 && ./fit ${A}",
                "source env.sh && ./fit",
                "conda activate x && ./fit && conda deactivate",
                "conda run -n x ./fit",
                "module list",
                "set -e; ./fit",
                "./fit; code=$?; exit $code",
                "./fit & pid=$!; wait $pid",
                "(./fit; echo $?) > code",
                "for s in 1 2; do ./fit $s; done",
                "for ((i = 0; i < 2; i++)); do ./fit $((i << 2)); done > log 2>&1",
                "while read -r x; do ./fit \"$x\"; done < list",
                "if [[ -e a && -e b ]] then ./fit; else ./other; fi",
                "case $HOME in /a|/b) ./fit;; done) ./other;; esac",
                "{ ./fit; ./plot; } &> log",
                "{ (./fit) }",
                "f() { cd x; ./fit $1; }; f 1",
                "function f () { ./fit; }; f",
                "f() (./fit); f",
                "./fit <<< 'text' |& tee log",
                "nohup ./fit > log 2>&1 &",
                "./fit 'if' for \"it's\" { --do # while it's <<EOF",
                "echo 'a \\\nb' \\| \\&\\&",
                "eval ./fit {flags}",
                "umask > mask; ulimit -n",
                "exec ./fit",
                "#!/bin/bash",
                "##SBATCH --gres=gpu:1"
            })
    void theseLinesStandAlone(String line) {
        assertThat(dependences(line + "\n" + line + "\n./last\n")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DEST=harvest",
                "  A=1 B=$(date +%s) # when",
                "seeds=(1 2 3)",
                "export A=1",
                "unset A",
                "cd sub",
                "cd \"$(dirname \"$0\")\" || { echo lost; exit 1; }",
                "mkdir -p out && cd out",
                "source ~/.bashrc > /dev/null 2>&1",
                "[ -f env.sh ] && . env.sh",
                "conda activate x",
                "eval \"$(conda shell.bash hook)\"",
                "module purge; module load cuda/12",
                "set -euo pipefail",
                "ulimit -n 4096",
                "exec > log 2>&1",
                "for s in 1 2; do",
                "for s in 1 2",
                "while true; do ./fit; if x; then y; fi",
                "if [ -e a ]; then",
                "case $1 in",
                "f() {",
                "f()",
                "function f {",
                "f() { ./fit; }",
                "(",
                "./fit &&",
                "./fit | # next",
                "python3 -c '",
                "cat > config <<EOF",
                "python3 - <<-'EOF'",
                "#SBATCH --gres=gpu:1",
                "#PBS -l nodes=1"
            })
    void theseLinesAreThereForTheNext(String line) {
        assertThat(dependences("#!/bin/bash\n./first\n\n" + line + "\n./fit\n"))
                .extracting(ScriptCheck.Dependence::line)
                .containsExactly(4);
    }

    @Test
    void aLineThatReadsWhatAnEarlierOneSetIsNamed() {
        String first = "lr=1; f() { :; }; ./fit $lr\n";
        for (String second : List.of("./fit lr=$lr", "./fit \"${lr}/a\"", "A=1 f", "[ $? = 0 ] || exit")) {
            assertThat(dependences(first + second))
                    .as(second)
                    .extracting(ScriptCheck.Dependence::line)
                    .containsExactly(2);
        }
        assertThat(dependences(first + "sh -c 'echo $lr' \\$lr $lrs\nfor lr in 1 2; do ./fit $lr; done"))
                .isEmpty();
    }

    @Test
    void nothingDependsOnTheLastLine() {
        assertThat(dependences("./fit\nconda deactivate\n# done\n")).isEmpty();
    }

    @Test
    void aScriptInAnotherLanguageNamesItsInterpreter() {
        assertThat(dependences("#!/usr/bin/env python3\nprint(1)\n"))
                .extracting(ScriptCheck.Dependence::interpreter)
                .containsExactly("python3");
    }

    private static List<ScriptCheck.Dependence> dependences(String file) {
        ScriptCheck check = new ScriptCheck();
        List<ScriptCheck.Dependence> found = new ArrayList<>();
        CommandReader reader = new CommandReader(Fixtures.stream(file), "all.sh", new CommandReader.Watcher() {
            @Override
            public void command(int number, String text) {
                check.see(number, ShellLine.of(text)).ifPresent(found::add);
            }

            @Override
            public void comment(int number, String text) {
                check.seeComment(number, text).ifPresent(found::add);
            }
        });
        String line = reader.next();
        while (line != null) {
            line = reader.next();
        }
        return found;
    }
}
