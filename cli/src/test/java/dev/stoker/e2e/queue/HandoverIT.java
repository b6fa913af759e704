package dev.stoker.e2e.queue;

import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.QueueFixture;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Shell;
import dev.stoker.os.Processes;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code submit} and {@code status} through the agent. */
class HandoverIT extends QueueFixture {
    /** A copy of the launcher, which counts its JVMs and does not give up on a slow machine's agent. */
    @BeforeEach
    void countJvms() {
        box.environment.put("PACKAGE", Sandbox.PACKAGE.toString());
        box.environment.put("JVMS", box.work.resolve("jvms").toString());
        box.shell("""
    set -e
    mkdir -p ../copy/{bin,runtime/bin}
    ln -s "$PACKAGE/lib" ../copy/lib
    sed 's/patience=3/patience=170/' "$PACKAGE/bin/stoker" >../copy/bin/stoker
    cat >../copy/runtime/bin/java <<'END'
    #!/bin/bash
    echo >>"$JVMS"
    exec "$PACKAGE/runtime/bin/java" "${@//${0%/runtime/*}/$PACKAGE}"
    END
    chmod +x ../copy/bin/stoker ../copy/runtime/bin/java
    """).succeeds();
        box.environment.put("PATH", box.root + "/copy/bin:" + box.environment.get("PATH"));
    }

    @Test
    void aJobGetsItsSubmittersBytesAndConditionsWithoutAJvm() {
        startAgent();
        box.write("probe", "pwd; umask; nice; nproc; ulimit -Sn; ulimit -St; printf '%q ' \"$ODD\" \"$@\"\n");
        box.write("points.csv", "x\n1\n");
        String submit = """
    mkdir -p $'d \\xff'; cd $'d \\xff'; umask 027; ulimit -Sn 200; ulimit -St 4000
    core=$(taskset -cp $$ | grep -o '[0-9]*$')
    ODD=$'\\xfe\\n\\x01' nice -n 3 taskset -c $core stoker submit --params ../points.csv -- bash ../probe {x} '' $'\\x7f\\xc3' '*'
    """;
        assertThat(withJvms(0, submit)).isEqualTo(new Result(0, "1\n", ""));
        assertThat(withJvms(1, "export STOKER_NO_HANDOVER=1\n" + submit)).isEqualTo(new Result(0, "2\n", ""));
        box.awaitStates("1", "succeeded");
        box.awaitStates("2", "succeeded");
        assertThat(box.stoker("logs", "1").out())
                .contains("0027\n")
                .isEqualTo(box.stoker("logs", "2").out());

        for (String line : List.of(
                "stoker status 1 --json",
                "stoker status 1 >/dev/full",
                "stoker status >&-",
                "exec 3> >(:); wait $!; stoker status >&3",
                "stoker submit -c 'CUDA_VISIBLE_DEVICES=1 true' 2>&1 | tr 34 N",
                "script -qec 'stty cols 44; stoker status 1' /dev/null")) {
            assertThat(withJvms(0, line)).as(line).isEqualTo(withJvms(1, "export STOKER_NO_HANDOVER=1\n" + line));
        }
        assertThat(withJvms(0, "seq 12 | xargs -P6 -n1 stoker submit -- echo").lines())
                .hasSize(12)
                .doesNotHaveDuplicates();
    }

    @Test
    void whatCouldComeOutDifferentlyTakesTheOrdinaryWay() {
        startAgent();
        box.write("lines", "echo right\n");
        for (String line : List.of(
                "stoker submit <lines",
                "stoker submit /dev/fd/4 4<lines",
                "ln -s /dev/stdin link; stoker submit link <lines",
                "TZ=Asia/Tokyo stoker submit lines",
                "unshare -rm stoker submit lines")) {
            assertThat(withJvms(1, line).succeeds().out()).as(line).matches("\\d\n");
        }
        assertThat(withJvms(1, "echo a | stoker submit -- echo {}").err()).contains("warning");
        assertThat(withJvms(1, "stoker status 99").exits(2).err())
                .isEqualTo("stoker: there is no job 99; `stoker status` lists the jobs\n");
        assertThat(withJvms(1, "stoker submit --help").out()).startsWith("Usage:");
        withJvms(
                        1,
                        "mkdir ../other; cp -r ../copy/{bin,runtime} ../other; cp -r \"$PACKAGE/lib\" ../other; ../other/bin/stoker status")
                .succeeds();

        int agent = agent().integer("pid");
        box.shell("kill -STOP " + agent).succeeds();
        until(() -> assertThat(Processes.isStopped(agent)).isTrue());
        withJvms(1, "stoker status").succeeds();
        kill(agent);
        assertThat(withJvms(1, "stoker submit lines").out()).isEqualTo("7\n");
    }

    @Test
    void theAgentsReadingsServeOnlyThoseWhoSeeTheSameDriver() {
        new StandInGpus(box, StandInGpus.Driver.NVML, 2);
        box.stoker("wait", box.submit("--", "true")).succeeds();
        assertThat(withJvms(0, "CUDA_VISIBLE_DEVICES=1 stoker submit -- true").err())
                .contains("limited to GPU 1");
        withJvms(1, "LD_LIBRARY_PATH=$LD_LIBRARY_PATH:/opt stoker submit -- true")
                .succeeds();
    }

    @Test
    void aRequestIsCarriedOutOnceWhateverBecomesOfItsAnswer() {
        startAgent();
        // Only the agent's git waits, which holds a request just before it is stored.
        box.write(".git", "");
        box.write(
                "../copy/bin/git",
                "#!/bin/bash\n[[ $PPID == $ASKER ]] && exit 1\ncd \"$2\"; echo >$NAME.asked; "
                        + Sandbox.gate("$NAME.go") + "; exit 1\n");
        box.shell("chmod +x ../copy/bin/git").succeeds();

        Started interrupted = ask("interrupted", "stoker");
        interrupted.signal(Processes.INT);
        interrupted.end().exits(130);
        box.open("interrupted.go");

        Started unanswered = ask("unanswered", "stoker");
        box.shell("kill -STOP " + unanswered.pid()).succeeds();
        until(() -> assertThat(Processes.isStopped(unanswered.pid())).isTrue());
        box.open("unanswered.go");
        // Takes the answer away, as if the agent had died just after its commit.
        box.shell("""
    for fd in /proc/%d/fd/1?; do [[ $(readlink $fd) == pipe:* ]] && exec 3<>$fd; done
    read -r -u 3 && read -r -u 3 && echo lost >&3
    """.formatted(unanswered.pid())).succeeds();
        int before = box.lines("jvms").size();
        unanswered.signal(Processes.CONT);
        assertThat(unanswered.end()).isEqualTo(new Result(0, "1\n", ""));
        assertThat(box.lines("jvms")).hasSize(before + 1);

        assertThat(start("late", Shell.quote(Sandbox.PACKAGE + "/bin/stoker")).end())
                .isEqualTo(new Result(0, "2\n", ""));
        box.open("late.go");
        box.awaitStates("late", "succeeded");
        // A leaving agent first finishes what it serves.
        box.stoker("agent", "stop").succeeds();
        assertThat(jobs()).extracting(job -> job.string("name")).containsExactly("unanswered", "late");
    }

    private Started ask(String name, String launcher) {
        Started started = start(name, launcher);
        box.awaitLines(name + ".asked", 1);
        return started;
    }

    private Started start(String name, String launcher) {
        return box.startShell("ASKER=$$ NAME=%s exec %s submit --name %1$s -- true".formatted(name, launcher));
    }

    private void startAgent() {
        box.stoker("agent", "start", "--ids", "A,B").succeeds();
        until(() ->
                assertThat(Sandbox.read(box.home.resolve("requests.address"))).endsWith("\n"));
    }

    private Result withJvms(int expected, String script) {
        int before = box.lines("jvms").size();
        Result result = box.shell(script);
        assertThat(box.lines("jvms").size() - before).as("JVMs for %s", script).isEqualTo(expected);
        return result;
    }
}
