package dev.stoker.e2e.queue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.e2e.support.Result;
import dev.stoker.os.Self;
import org.junit.jupiter.api.Test;

/** {@code stoker.toml}, from the file to the task. */
class ConfigIT extends QueueFixture {
    @Test
    void tasksGetTheFilesSettingsThroughEveryVerb() {
        box.write("stoker.toml", """
    ids = ["A"]
    setup = "export FROM=file"
    [profile.grid]
    param = ["x=1,2", "y=a"]
    ids = ["B"]
    """);
        box.shell("chmod 644 stoker.toml").succeeds();
        String file = box.work + "/stoker.toml";
        Result run = box.stoker("run", "--print", "--profile", "grid", "-p", "y=b", "-c", "echo {x}{y} {gpu} $FROM")
                .succeeds();
        assertThat(run.lines()).containsExactly("1b B file", "2b B file");
        assertThat(run.err())
                .startsWith(
                        "stoker: from profile grid of " + file + ": param, ids\nstoker: from " + file + ": setup\n");
        assertThat(box.stoker("exec", "--", "echo", "{gpu}").succeeds().out()).isEqualTo("A\n");

        box.stoker("wait", box.submit("--", "true")).succeeds();
        assertThat(box.stoker("submit", "--no-setup", "-c", "echo {gpu} ${FROM-none}"))
                .isEqualTo(new Result(0, "3\n", "stoker: from " + file + ": ids\n"));
        box.awaitStates("3", "succeeded");
        assertThat(box.stoker("logs", "3").out()).isEqualTo("A none\n");

        box.stoker("run", "--no-config", "--shared", "job", "--ids", "C", "--", "true")
                .succeeds();
        assertThat(box.stoker("run", "--shared", "job").succeeds().err())
                .startsWith("stoker: from " + file + ": ids\n");
    }

    @Test
    void onlyAFileOfTheUsersOwnIsRead() {
        assumeTrue(Self.uid() == 0, "needs root, to give a file away");
        box.write("stoker.toml", "param = 'x=1'");
        String dryRun = " && stoker run --dry-run -- echo {x}";
        assertThat(box.shell("chmod 664 stoker.toml" + dryRun).succeeds().out()).isEqualTo("echo 1\n");
        assertThat(box.shell("chgrp 65534 stoker.toml" + dryRun).exits(2).err())
                .contains("other users can write to it");
        assertThat(box.shell("chmod 644 stoker.toml; chown nobody stoker.toml" + dryRun)
                        .exits(2)
                        .err())
                .contains("belongs to nobody");
    }
}
