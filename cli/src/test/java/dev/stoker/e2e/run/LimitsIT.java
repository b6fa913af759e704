package dev.stoker.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each stated limit, at it and just past it, with memory and processor time capped. */
class LimitsIT {
    private static final String CAPS = "ulimit -d 400000 -t 30\n";

    /** {@code line N} prints a command of N bytes, {@code config N} one of N bytes, and {@code nested N} one of N levels. */
    private static final String MAKERS = """
            line() { printf 'touch ran #%*s\\n' $(($1 - 11)) x; }
            start='{"script_path": "w.py", "gpus": [0], "total_chunks": 1'
            config() { printf '%s%*s' "$start" $(($1 - ${#start})) '}'; }
            nested() { printf '%s, "kwargs": {"a": %s%s}}' "$start" "$(repeat [ $(($1 - 2)))" "$(repeat ] $(($1 - 2)))"; }
            repeat() { printf "$1%.0s" $(seq $2); }
            echo 'open("ran", "w")' >w.py
            """;

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "line 131072 >list; stoker run -g 0 list",
                "config 1048576 >c.json; stoker octorun run --config c.json",
                "nested 64 >c.json; stoker octorun run --config c.json",
                "stoker run -g 0 --samples 1 -p n=1..9000000000 -p m=1..1000000000 -c 'touch ran; : {n} {m}'"
            })
    void atTheLimitItRuns(String script) {
        box.shell(CAPS + MAKERS + script).succeeds();

        assertThat(box.work.resolve("ran")).exists();
    }

    @ParameterizedTest
    @ValueSource(strings = {"--chunks 10000000 -- true {chunk}", "-p a=1..10000 -p b=1..1000 -- true {a} {b}"})
    void tenMillionTasksAreStoredAndCancelled(String work) {
        Result status = box.shell(CAPS + "set -e; stoker submit -g 0 -j 1 -- sleep 1000 >&2\n"
                + "stoker submit -g 0 --after 1 " + work + " >&2; stoker cancel 2 >&2; stoker status --json");

        assertThat(status.json().objects("jobs", job -> job.object("counts").integer("cancelled")))
                .containsExactly(0, 10_000_000);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = "->", quoteCharacter = '`', textBlock = """
            line 131073 >list; stoker run -g 0 list                                       -> 128 KiB
            tr '\\0' x </dev/zero | stoker submit -g 0                                    -> 128 KiB
            { echo a; tr '\\0' x </dev/zero; } | stoker run -g 0 --params - -c 'touch ran {a}' -> 128 KiB
            stoker run -g 0 -p a=$(repeat x 70000) -c 'touch ran {a} {a}'                 -> 128 KiB
            stoker run -g 0 --chunks 10000001 -- touch ran {chunk}                        -> 10 million
            stoker run -g 0 -p n=0..10000000 -- touch ran {n}                             -> 10 million
            stoker run -g 0 --samples 10000001 -p n=1..9000000000 -- touch ran {n}        -> 10 million
            echo 'touch ran' >list; truncate -s $((2 ** 30 + 1)) list; stoker run -g 0 list -> 1 GiB
            echo a >p.csv; truncate -s $((2 ** 30 + 1)) p.csv; stoker run -g 0 --params p.csv -c 'touch ran {a}' -> 1 GiB
            config 1048577 >c.json; stoker octorun run --config c.json                    -> 1 MiB
            stoker octorun run --config /dev/zero                                         -> 1 MiB
            nested 65 >c.json; stoker octorun run --config c.json                         -> 64 levels
            nested 100000 >c.json; stoker octorun run --config c.json                     -> 64 levels
            """)
    void pastTheLimitNothingRunsAndTheLimitIsNamed(String script, String limit) {
        Result run = box.shell(CAPS + MAKERS + script).exits(2);

        assertThat(run.err()).contains(limit);
        assertThat(run.err().lines()).hasSizeLessThanOrEqualTo(2);
        assertThat(box.work.resolve("ran")).doesNotExist();
    }
}
