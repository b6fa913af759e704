package dev.stoker.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Command;
import dev.stoker.model.RealBash;
import dev.stoker.model.Shell;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs lines in the real bash. */
class LineScriptTest {
    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            true & => 0
            nohup sh -c 'sleep 0.05; exit 5' > log 2>&1 & => 5
            (exit 5) & (exit 0) & (sleep 0.05) => 5
            (exit 5) & true & wait => 5
            (exit 5) & wait; true => 5
            for code in 0 5 0; do (exit $code) & done # comment => 5
            (exit 5) & exit 0 => 5
            (exit 5) & exit 6 => 6
            (exit 5) & disown => 5
            trap : EXIT; (exit 5) & => 5
            set -eu; true & true & wait; true & => 0
            sh -c 'k""ill -9 $$' & sleep 0.05 => 137
            no-such-program & => 127
            eval '(sleep 0.05; exit 5) &' => 5
            x=$(case a in a) echo;; esac); (sleep 0.05; exit 5) & => 5
            true & (true & wait) && { true & wait; } | cat => 0
            (exit 5) & wait $! || true => 0
            (exit 5) & a=$!; true & wait $a $! => 5
            sleep 600 & kill $! => 0
            trap : USR1; (sleep 0.05; k""ill -USR1 $$; sleep 0.05) & => 0
            sleep 600 & trap 'kill -9 $!' EXIT => 0
            (exit 5) 2>&1 | tee log => 5
            (exit 5) |& /usr/bin/tee -a log >/dev/null # comment => 5
            (exit 5) | cat | stdbuf -oL tee "a log" => 5
            (exit 5) | tee log && true => 5
            (exit 5) | tee log || exit 6 => 6
            (exit 5) | tee log & => 5
            (exit 5) | tee log& => 5
            { (exit 5) & wait; } | tee log => 5
            (cd . && (exit 5) | tee log) => 5
            if true; then (exit 5) | tee log; fi => 5
            set -e; (false; exit 0) | tee log; true => 1
            true | tee /no/such/log => 1
            false && true | tee log => 1
            yes | head -1 | tee log => 0
            false | cat => 0
            false | tee log | cat => 0
            false | cat && true | tee log => 0
            false | cat || true | tee log => 0
            false | tee log; exit ${PIPESTATUS[1]} => 0
            f() { true | tee log; }; export -f f; bash -c f => 0
            case tee in cat|tee) true;; esac => 0
            """)
    void aLineFailsWithItsBackgroundJobsAndInFrontOfTee(String line, int code) {
        assertThat(run("", new Command.Line(line))).endsWith("exit " + code);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "echo 'a & b | tee c' \"d & $(echo \"e & f\") | tee\" \\& $'\\' & '",
                "echo $((6 & 3)) $[6 & 3] ${x:-a & b} `echo 'a' & wait`; ((6 & 3)) && echo set",
                "[[ 'a&b' =~ (a&b|tee) ]] && echo match",
                "cat <<'END' | tee log\na & it's | tee\nEND\ncat <<-A\n\tb & c\n\tA\necho after",
                "list=(a '&' b); echo ${#list[@]} $$'&' >/dev/null; cat <(echo a & wait) <<< '&'",
                "case a in a) echo one ;& b) echo two ;;& *) echo three & wait ;; esac",
                "echo a#b é \udcff # it's & | tee",
                "echo $0 $# $LINENO; no-such-program; echo \\"
            })
    void theLinesOwnTextIsNotChanged(String line) {
        String withJob = "true & " + line;
        assertThat(run("", new Command.Line(withJob)))
                .isEqualTo(run("", new Command.Argv(List.of(Bash.path(), "-c", withJob, "bash"))));
    }

    @Test
    void aLineLastsUntilItsJobsHaveEnded() {
        assertThat(run("", new Command.Line("(sleep 0.1; echo late) & echo early")))
                .isEqualTo("early\nlate\nexit 0");
    }

    @Test
    void otherLinesRunAsTheyAre() {
        for (String line : List.of("a 2>&1 && b &> log", "curl 'x?a&b' | grep tee", "steer | head")) {
            assertThat(LineScript.of("", line)).isEqualTo(line);
        }
    }

    @Test
    void theSetUpSharesItsShellWithTheTask() {
        String setup = "DEST=/data; export A=$#; greet() { echo hello $1; }; cd / # comment";
        assertThat(run(setup, new Command.Line("greet $DEST"))).isEqualTo("hello /data\nexit 0");
        assertThat(run(setup, new Command.Argv(List.of("sh", "-c", "echo $A $PWD \"$0\"; exit 5", "it's $DEST"))))
                .isEqualTo("0 / it's $DEST\nexit 5");
        assertThat(run("(exit 3)", new Command.Line("echo ran")))
                .isEqualTo("stoker: --setup failed with exit code 3\nexit 3");
        assertThat(run("(sleep 0.05; exit 3) &", new Command.Line("true &"))).isEqualTo("exit 0");
    }

    private static String run(String setup, Command command) {
        String program = Shell.join(Bash.arguments(setup, command, Map.of()));
        return RealBash.outputs(List.of(program + "; printf 'exit %s' $?")).getFirst();
    }
}
