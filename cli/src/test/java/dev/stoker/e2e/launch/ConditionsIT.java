package dev.stoker.e2e.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.os.Cores;
import dev.stoker.os.Self;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A task has its submitter's nice value, cores and limits, and low limits only slow a job down. */
class ConditionsIT {
    private static final String SHOW =
            "echo $(nice) $(grep Cpus_allowed_list /proc/self/status) $(ulimit -Sf) $(ulimit -Hf) $(ulimit -s)";
    private static final String CONFINED = "ulimit -f 100000; ulimit -Ss 4000; nice -n 5 taskset -c "
            + Cores.allowed().getLast() + " ";

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void eachJobHasItsOwnWhicheverSubmitStartedTheAgent() {
        box.write("show", SHOW);
        box.shell(CONFINED + "stoker submit --ids A -c 'touch up; " + Sandbox.gate("go") + "'; " + Sandbox.gate("up"))
                .succeeds();

        Result free = box.shell("bash show > free; stoker submit --ids B -c 'bash show > free.got'");
        Result confined = box.shell(
                CONFINED + "bash -c \"bash show > confined; stoker submit --ids B -c 'bash show > confined.got'\"");
        box.open("go");
        box.stoker("wait", "1", "2", "3").succeeds();

        assertThat(free.err() + confined.err()).doesNotContain("warning");
        assertThat(box.lines("free.got")).isEqualTo(box.lines("free")).isNotEqualTo(box.lines("confined"));
        assertThat(box.lines("confined.got")).isEqualTo(box.lines("confined"));
        assertThat(box.tasks("1").getFirst().integer("attempts")).isOne();
    }

    @Test
    void anAgentThatTheUserStartedStaysAndTheSubmitterHearsWhatItLacks() {
        box.shell("ulimit -x 1000; " + CONFINED + "stoker agent start").succeeds();

        assertThat(box.stoker("submit", "--ids", "A", "-c", "ulimit -f > got")
                        .succeeds()
                        .err())
                .contains("the nice value", "a lower `ulimit -f`", "`ulimit -Hx` is limited")
                .doesNotContain("ulimit -s");
        assertThat(box.awaitLines("got", 1)).containsExactly("100000");
    }

    @Test
    void withFewDescriptorsFewerTasksRunAtOnce() {
        Result run = box.shell("ulimit -n 100; stoker run --ids $(seq -s, 40) --chunks 40 -- true");

        assertThat(run.succeeds().err())
                .containsOnlyOnce("the limit on open files")
                .doesNotContain("paused");
    }

    @Test
    void withFewProcessesFewerTasksRunAtOnce() {
        // Linux does not hold root to this limit.
        String user = Self.uid() == 0 ? "setpriv --reuid 23456 --regid 23456 --clear-groups " : "";
        box.write("limited", """
                ulimit -u $(($(ps -LU $UID | wc -l) + 100))
                STOKER_HOME=$HOME/plain/home STOKER_BOARD=$HOME/plain/board stoker run --ids $(seq -s, 40) --chunks 40 -- sleep 0.1
                """);
        Result run = box.shell("mkdir -m 777 ../plain; " + user + "bash limited");

        assertThat(run.succeeds().err()).contains("40 succeeded");
        // Other tests of the same user may end processes meanwhile.
        assertThat(run.err().contains("the limit on processes") || user.isEmpty())
                .isTrue();
    }
}
