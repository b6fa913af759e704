package dev.stoker.e2e.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.json.Json;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Jobs that run in a frozen copy of a git work tree. */
class QueueSnapshotIT extends QueueFixture {
    private static final String GIT_STATE = "cd repo; find .git -type f -exec sha256sum {} + | sort";

    @BeforeEach
    void makeRepository() {
        box.shell("""
                set -e
                git init -q repo; cd repo
                mkdir -p src/out/plots data
                echo /data/ > .gitignore; echo committed > src/code; echo gone > src/deleted
                git add .; git -c user.name=Test -c user.email=test@localhost commit -qm First
                echo edited > src/code; echo untracked > src/new; echo ignored > data/set; rm src/deleted
                """).succeeds();
    }

    @Test
    void laterEditsDoNotReachAWaitingJobAndGitIsUntouched() {
        occupy();
        String before = box.shell(GIT_STATE).out();
        box.shell("""
                cd repo/src
                stoker submit --ids A --snapshot -c 'cat code new ../data/set && [ ! -e deleted ] && echo > out/plots/a && echo > ../data/b'
                echo later | tee code new
                """).succeeds();
        box.open("go");

        box.stoker("wait", "2").succeeds();
        assertThat(box.stoker("logs", "2").lines()).containsExactly("edited", "untracked", "ignored");
        assertThat(box.shell(GIT_STATE).out()).isEqualTo(before);
        Json job = box.job("2");
        assertThat(box.shell("git -C repo rev-parse HEAD").lines()).containsExactly(job.string("commit"));
        assertThat(job.flag("edited")).isTrue();
        Path output = Path.of(job.string("snapshot"), "out/plots/a");
        assertThat(box.work.resolve("repo/src/out/plots")).isEmptyDirectory();

        assertThat(box.stoker("clean", "2").err()).contains("--outputs");
        assertThat(output).exists();
        box.stoker("clean", "2", "--outputs").succeeds();
        assertThat(box.home.resolve("snapshots")).isEmptyDirectory();
        assertThat(box.work.resolve("repo/data/b")).exists();
    }

    @Test
    void aRetryKeepsTheSnapshotUnlessAskedForANewOne() {
        box.shell("cd repo; stoker submit --ids A --snapshot -p n=1,2 -c 'grep fixed src/code'; stoker wait 1")
                .exits(1);
        assertThat(box.stoker("retry", "1", "--wait").exits(1).err()).doesNotContain("warning");
        box.write("repo/src/code", "fixed\n");
        assertThat(box.stoker("retry", "1", "--wait").exits(1).err())
                .contains("has since changed in src/code;", "--resnapshot");
        box.stoker("retry", "1.0", "1.1", "--resnapshot", "--wait").succeeds();
        assertThat(box.stoker("logs", "1.1").lines()).containsExactly("fixed");
    }
}
