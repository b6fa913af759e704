package dev.stoker.e2e.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Sandbox;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A command that exits with 2 has changed nothing, not even for the jobs that it names first. */
class QueueRefusalsIT {
    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void aRefusedCommandChangesNothing() {
        box.shell("""
                git init -q
                stoker run --ids A,B -p n=0,1 -c 'test {n} = 0 -o -e ../mended'
                stoker submit --ids A --after 1 -c true
                (mkdir ../plain && cd ../plain && stoker run --ids A -c false)
                stoker run --ids A --shared ./dir -c false
                stoker agent stop
                """).succeeds();
        String state = "stoker status --json; ls $STOKER_HOME/snapshots 2>/dev/null; find dir -type f | sort";
        String before = box.shell(state).out();

        Map.of(
                        "retry 1 --priority 7 --timeout nonsense", "nonsense",
                        "retry 1 3 --priority 7 -g 2", "-g 2",
                        "retry 1 ./dir --priority 7", "shared directory",
                        "retry ./dir 2", "retry that one first",
                        "retry 1.0 2 --priority 7", "retry that one first",
                        "retry 1 3 --resnapshot", "git work tree",
                        "clean --all --older-than soon", "soon",
                        "submit --after-any ./dir -c true", "--after-any needs")
                .forEach((command, cause) -> assertThat(
                                box.shell("stoker " + command).exits(2).err())
                        .contains(cause));
        assertThat(box.shell(state).out()).isEqualTo(before);

        box.open("../mended");
        box.stoker("retry", "1", "2", "--priority", "7", "--wait").succeeds();
        assertThat(box.job("2").integer("priority")).isEqualTo(7);
    }

    @Test
    void nothingIsHeldIfOneTargetCannotBe() {
        box.stoker("run", "--ids", "A", "--shared", "./dir", "-c", "true").succeeds();
        box.submit("--ids", "A", "-p", "n=1,2", "-c", "echo {n} >> began; " + Sandbox.gate("go"));
        box.awaitLines("began", 1);

        box.stoker("hold", "1", "./dir").exits(2);

        assertThat(box.states("1")).containsExactly("running", "queued");
    }
}
