package dev.stoker.e2e.queue;

import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.e2e.support.Started;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The doctor, completion, and the cost of a large embedded queue. */
class QueueUpkeepIT extends QueueFixture {
    @Test
    void doctorNoticesJobsWithoutAnAgent() {
        occupy();
        assertThat(box.stoker("doctor").succeeds().out()).contains("intact, 1 job", "running as pid");
        killAgent();

        assertThat(box.stoker("doctor").succeeds().out()).contains("none is running, and jobs wait");
    }

    @ParameterizedTest
    @ValueSource(strings = {"bash --norc", "zsh -f"})
    void tabCompletesVerbsAndOptions(String shell) {
        box.environment.put("TERM", "xterm");
        Started terminal = box.startShell("exec script -qfc '" + shell + " -i' /dev/null");
        terminal.send("source <(stoker completion " + shell.split(" ", -1)[0]
                + "); stoker() { echo \"$@\" >> typed; }; PS1=rea''dy\n");
        until(() -> assertThat(terminal.out()).contains("ready"));
        terminal.send("stoker subm\t--preem\t\nstoker agent dr\t\n");

        assertThat(box.awaitLines("typed", 2)).containsExactly("submit --preemptible", "agent drain");
    }

    @Test
    void aMillionQueuedTasksCostSubmitAndStatusNothing() {
        occupy();
        long before = bytesReadBySubmitAndStatus();
        box.shell("seq -f 'echo %.0f' 1000000 | stoker submit --ids A --name many --priority -1")
                .succeeds();

        // The lines alone are 12 MB.
        assertThat(bytesReadBySubmitAndStatus()).isLessThan(before + 1_000_000);
        assertThat(box.stoker("status", "many").lines()).hasSizeLessThan(24).contains("1000000 queued; priority -1");
        assertThat(onlyTask("many.999999").string("command")).isEqualTo("echo 1000000");
        assertThat(box.stoker("cancel", "many").err()).contains("1000000 tasks");
    }

    private long bytesReadBySubmitAndStatus() {
        return Long.parseLong(box.shell("""
                set -e
                stoker submit --ids A -c true
                stoker status
                sed -n 's/^rchar: //p' /proc/$$/io
                """).succeeds().lines().getLast());
    }
}
