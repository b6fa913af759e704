package dev.stoker.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Bad usage and bad input: exit 2, a short message with the cause, and no job. */
class RunRefusalsIT {

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        missing.txt                          | cannot read missing.txt: No such file
        -- no-such-program                   | cannot run no-such-program
        -- ./list                            | not executable
        --gpus 0,7 list                      | 7
                    --gpus 2 list                        | write -g 2
            touch ::: ran                        | -p item=A,B
            -g 4 list                             | -g 4 needs 4 devices
        -p lr list                           | -p 'lr' is malformed
        -p n=5..1 list                       | ends before it starts
        /bin/true                            | line 1: the file is a program
        binary                               | binary, line 2
        train.py                             | write -- python3 train.py
        </dev/null                           | stdin has no commands
        <&-                                  | stdin has no commands
        --params ragged.csv -c 'touch {a}'   | ragged.csv, line 3
        --timeout soon list                  | --timeout: 'soon' is not a duration
        --gpu 0 list                         | did you mean --gpus
        list -c true                         | just one of
        --chunks 10000001 list               | 10 million
        -p a=1..4000 -p b=1..4000 -- true {a} {b} | 10 million
        huge                                 | 1 GiB
        """)
    void nothingRuns(String arguments, String cause) {
        box.write("list", "touch ran\n");
        box.write("train.py", "touch ran\n");
        box.write("binary", "touch ran\n\0\1\2");
        box.write("ragged.csv", "a,b\nran,2\n1,2,3\n");
        box.environment.put("STANDIN_GPUS", box.work.resolve("gpus").toString());
        box.environment.merge("PATH", Sandbox.PROJECT.resolve("testing").toString(), (path, more) -> more + ":" + path);

        Result run = box.shell("mkdir -p gpus/{0,1}; truncate -s 1025M huge; stoker run " + arguments)
                .exits(2);

        assertThat(run.err()).startsWith("stoker: ").contains(cause);
        assertThat(run.err().lines()).hasSizeLessThanOrEqualTo(2);
        assertThat(run.out()).isEmpty();
        assertThat(box.work.resolve("ran")).doesNotExist();
        assertThat(box.home.resolve("logs/1")).doesNotExist();
    }

    @Test
    void aDeletedWorkingDirectoryIsNamed() {
        Result status =
                box.shell("mkdir gone; cd gone; rmdir ../gone; stoker status").exits(3);

        assertThat(status.err()).contains("the working directory is gone").doesNotContain("java.lang");
    }
}
