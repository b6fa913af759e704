package dev.stoker.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.model.Shell;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the user typed is what runs. */
class RunFidelityIT {
    private static final List<String> AWKWARD = List.of(
            "a b",
            "",
            "it's",
            "\"q\"",
            "$HOME `id`",
            "{\"k\": [1, 2]}",
            "two\nlines",
            "é日本",
            "\udcff\udcfe",
            "*",
            "--",
            "@file",
            "\\");

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"run", "exec"})
    void argumentsArriveIntactUnderTheCLocale(String verb) {
        box.environment.put("LC_ALL", "C");

        Result run = box.shell("stoker " + verb + " -- printf '%s\\0' " + Shell.join(AWKWARD))
                .succeeds();

        assertThat(run.out()).isEqualTo(String.join("\0", AWKWARD) + "\0");
    }

    @Test
    void aValueIsOnePieceOfTextBareOrInQuotes() {
        String value = "it's  $HOME `id` * \\ é\udcff";
        box.environment.put("LC_ALL", "C");

        Result run = box.stoker("run", "-p", "v=" + value, "-c", "printf '%s\\n' {v} \"{v}\" '{v}'")
                .succeeds();

        assertThat(run.lines()).containsExactly(value, value, value);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "SHLVL=7 _=/bin/x OLDPWD=/gone PWD=/elsewhere EMPTY= a.b=c BAD=$'\\xff\\n' JAVA_TOOL_OPTIONS=-Xbad CDPATH=/",
                "IFS=x PS1='a b' SHELLOPTS=errexit:nounset:noclobber TMOUT=1 BASH_ENV=/no/file POSIXLY_CORRECT=1 'BASH_FUNC_cd%%=() { exit 9; }'"
            })
    void theEnvironmentGainsOnlyTheListedVariables(String variables) {
        String under = "env -i \"PATH=$PATH\" \"${keep[@]}\" LC_ALL=C " + variables;
        String keep = "mapfile -t keep < <(env | grep ^STOKER_); ";

        List<String> given =
                List.of(box.shell(keep + under + " env -0").succeeds().out().split("\0", -1));
        List<String> got = List.of(box.shell(keep + under + " stoker run --ids A -- env -0")
                .succeeds()
                .out()
                .split("\0", -1));

        assertThat(got).containsAll(given);
        assertThat(got.stream()
                        .filter(entry -> !given.contains(entry))
                        .map(entry -> entry.replaceFirst("PORT=\\d+", "PORT").replaceFirst("METRICS=/.*", "METRICS")))
                .containsExactlyInAnyOrder(
                        "STOKER_JOB=1",
                        "STOKER_TASK=0",
                        "STOKER_ATTEMPT=1",
                        "STOKER_METRICS",
                        "STOKER_GPUS=A",
                        "STOKER_PORT",
                        "MASTER_PORT",
                        "PET_MASTER_PORT",
                        "PYTHONUNBUFFERED=1");
    }

    @Test
    void exportedFunctionsAndBashEnvServeALine() {
        box.write("start.sh", "greeting=hello\n");

        Result run = box.shell(
                "module() { echo $greeting $1; }; export -f module; BASH_ENV=start.sh stoker run -c 'module cuda'");

        assertThat(run.succeeds().lines()).containsExactly("hello cuda");
    }

    @Test
    void theDirectoryAndTheUmaskAreTheCallers() {
        Result run = box.shell("""
            export LC_ALL=C; place=$'é \\xff'; mkdir "$place"; cd "$place"; umask 027
            printf 'pwd -P\\numask\\n' > "$place.txt"
            stoker run --print "$place.txt"; code=$?
            cd ..; rm -r "$place"; exit $code
            """);

        assertThat(run.succeeds().lines()).containsExactly(box.work + "/é \udcff", "0027");
    }

    @Test
    void tasksStartWithDefaultSignalsEvenUnderNohup() {
        Result run = box.shell("trap '' HUP INT QUIT; stoker run -- grep -E '^Sig(Blk|Ign)' /proc/self/status");

        assertThat(run.succeeds().lines()).containsExactly("SigBlk:\t0000000000000000", "SigIgn:\t0000000000000000");
    }

    @Test
    void aLineWhoseProgramCannotStartSaysWhyAndTheOthersGoOn() {
        box.write("list", "no-such-program a\n./list\necho fine\n");

        Result run = box.stoker("run", "--print", "list").exits(1);

        assertThat(run.lines())
                .containsExactly("no-such-program: command not found", "./list: not an executable file", "fine");
        assertThat(box.tasks("1")).extracting(task -> task.integer("exit_code")).containsExactly(127, 126, 0);
    }

    @Test
    void aLogHasEveryByteWhereverTheCopierTakesOver() {
        box.environment.put("LC_ALL", "C.UTF-8");
        box.shell("""
        mkdir given
        for n in {0..255}; do printf "\\\\x$(printf %x $n)"; done > bytes
        for n in 0 1 2 127 195; do tail -c +$((n + 1)) bytes > given/$n; done
        printf 'é%.0s' {1..128} > given/full
        cat bytes bytes | tr -d '\\0' > given/long
        for file in given/*; do echo "cat $file"; echo "head -c 70 $file; sleep 0.03; tail -c +71 $file"; done > list
        stoker run --ids A --print list > printed
        bash list | cmp - printed
        """).succeeds();
    }

    @Test
    void aTaskThatClosesItsOutputEarlyKeepsItsExitCode() {
        box.stoker(
                        "run",
                        "-g",
                        "0",
                        "-j",
                        "8",
                        "--chunks",
                        "40",
                        "--success-codes",
                        "5",
                        "-c",
                        "printf %0300d 0; exec >&- 2>&-; sleep 0.05; exit 5")
                .succeeds();
    }

    @Test
    void aLogKeepsAProgressBarsBytesAndTheSummaryShowsItsLastState() {
        Result run =
                box.stoker("run", "-c", "printf '\\r%s%%' 10 50 99; exit 1").exits(1);

        assertThat(box.stoker("logs", "1").out()).isEqualTo("\r10%\r50%\r99%");
        assertThat(run.err()).contains("  | 99%\n", "1 × exit 1: 99%\n").doesNotContain("\r");
    }
}
