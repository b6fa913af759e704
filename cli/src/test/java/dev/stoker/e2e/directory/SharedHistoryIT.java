package dev.stoker.e2e.directory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.QueueFixture;
import org.junit.jupiter.api.Test;

class SharedHistoryIT extends QueueFixture {
    @Test
    void aJobIsRepeatedInANewDirectory() {
        box.write("lines", "echo a{n}\necho b{n}\n");
        box.shell("stoker run --shared job --ids A -p n=1,2 --timeout 1h lines && rm lines")
                .succeeds();
        assertThat(box.stoker("rerun", "job", "--ids", "A", "--wait").succeeds().lines())
                .containsExactly(box.work + "/job-2");
        assertThat(box.stoker("logs", "./job-2", "--grep", "2").lines())
                .containsExactly("./job-2:1: a2", "./job-2:3: b2");

        box.shell("export TMPDIR=$PWD; stoker show job-2 > again && bash again && stoker wait job-3")
                .succeeds();
        assertThat(box.lines("again").getLast()).contains("--timeout 1h");
        assertThat(box.tasks("job-3"))
                .extracting(task -> task.string("command"))
                .containsExactly("echo a1", "echo a2", "echo b1", "echo b2");
    }
}
