package dev.stoker.e2e.queue;

import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.e2e.support.StandInGpus;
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
    void tabCompletesVerbsOptionsJobsStatesAndFiles(String shell) {
        box.stoker("run", "--name", "sweep", "-c", "true").succeeds();
        box.write("my commands.txt", "");
        box.write("table.csv", "");
        box.environment.put("TERM", "xterm");
        Started terminal = box.startShell("exec script -qfc '" + shell + " -i' /dev/null");
        terminal.send("source <(stoker completion " + shell.split(" ", -1)[0]
                + "); stoker() { echo \"$@\" >> typed; }; PS1=rea''dy\n");
        until(() -> assertThat(terminal.out()).contains("ready"));
        terminal.send("""
                stoker subm\t--preem\t--after sw\t
                stoker agent dr\t
                stoker run --params tab\tmy\t
                stoker run -p a=1 --params=tab\t-- printen\tmy\t
                stoker status --state=hel\t--state lost,fa\tla\t
                """);

        assertThat(box.awaitLines("typed", 5))
                .containsExactly(
                        "submit --preemptible --after sweep",
                        "agent drain",
                        "run --params table.csv my commands.txt",
                        "run -p a=1 --params=table.csv -- printenv my commands.txt",
                        "status --state=held --state lost,failed last");
    }

    @Test
    void otherToolsVerbsLeadToStokers() {
        assertThat(box.stoker("ls").exits(2).err()).contains("did you mean status?");
        assertThat(box.stoker("kill", "1").exits(2).err()).contains("did you mean cancel?");
    }

    @Test
    void submitSaysWhenAnInheritedMaskNarrowsTheJob() {
        new StandInGpus(box, StandInGpus.Driver.SMI, 2);

        assertThat(box.shell("CUDA_VISIBLE_DEVICES=1 stoker submit -c true")
                        .succeeds()
                        .err())
                .contains("limited to GPU 1, because CUDA_VISIBLE_DEVICES");
        assertThat(box.shell("CUDA_VISIBLE_DEVICES=0,1 stoker submit -c true")
                        .succeeds()
                        .err())
                .isEmpty();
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
