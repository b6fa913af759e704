package dev.stoker.e2e.lab;

import static dev.stoker.e2e.support.Sandbox.gate;
import static dev.stoker.e2e.support.Sandbox.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.ClassServer;
import dev.stoker.e2e.support.LabFixture;
import dev.stoker.e2e.support.Postgres;
import dev.stoker.e2e.support.PythonPackage;
import dev.stoker.e2e.support.PythonProject;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Shell;
import dev.stoker.model.Text;
import dev.stoker.model.Units;
import dev.stoker.os.Processes;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One queue and several machines that share no home. */
class LabMachinesIT extends LabFixture {
    @RegisterExtension
    static final ClassServer SERVER = new ClassServer();

    @Override
    public Postgres server() {
        return SERVER.get();
    }

    @Test
    void aSweepIsSpreadAndEachTaskRunsOnceWithinTheLimitOfTheWholeLab() {
        agentOn("gpu1", "--ids a,b");
        agentOn("gpu2", "--ids a,b");
        String job = box.submit("--chunks", "1100", "-c", "echo {chunk} $HOSTNAME >> ran; " + gate("go"));
        assertThat(box.awaitLines("ran", 4))
                .extracting(line -> line.split(" ", -1)[1])
                .containsExactlyInAnyOrder("gpu1", "gpu1", "gpu2", "gpu2");
        assertThat(box.stoker("status", job).out()).contains("gpu1:a", "gpu2:b", "1096 queued");
        box.open("go");
        box.stoker("wait", job).succeeds();
        assertThat(box.lines("ran"))
                .extracting(line -> line.split(" ", -1)[0])
                .hasSize(1100)
                .doesNotHaveDuplicates();

        box.stoker("run", "-j", "1", "--chunks", "20", "-c", "mkdir only && sleep 0.02 && rmdir only # {chunk}")
                .succeeds();
    }

    @Test
    void runFollowsTasksThatOnlyAnotherMachineCanTake() {
        agentOn("gpu1", "--ids a");
        Result run = box.shell("printf '%s\\n' 'echo on $HOSTNAME' 'echo broke; exit 7' | stoker run --print")
                .exits(1);
        assertThat(run.lines()).containsExactly("on gpu1", "broke");
        assertThat(run.err()).contains("the lab's machines", "1 succeeded, 1 failed", "exit 7: broke");

        Started live = box.start("run", "-c", "echo $$ > task; echo alive; " + gate("never"));
        until(() -> assertThat(live.out()).isEqualTo("alive\n"));
        live.signal(2);
        live.end().exits(130);
        assertThat(Sandbox.isAlive(pidIn("task"))).isFalse();
        assertThat(box.states("last")).containsExactly("cancelled");
    }

    @Test
    void aRunWhoseCancelGetsThroughLateStillWaitsForTheOtherMachines() {
        agentOn("gpu1", "--ids a");
        String task = "trap 'echo >> told' TERM; echo {n} >> up; until [ -e go-$HOSTNAME ]; do sleep 0.05; done";
        Started run = box.startShell(
                at("gpu2", "exec stoker run --grace 5m -g 0 --cpus $(nproc) -p n=1,2 -c " + Shell.quote(task)));
        box.awaitLines("up", 2);
        sql("""
                CREATE SEQUENCE public.requests; GRANT ALL ON public.requests TO PUBLIC;
                CREATE FUNCTION public.refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF nextval('public.requests') = 1 THEN RAISE serialization_failure; END IF; RETURN NULL; END $$;
                CREATE TRIGGER refuse AFTER UPDATE ON stoker.all_counters EXECUTE FUNCTION public.refuse()""");
        run.signal(Processes.INT);
        box.awaitLines("told", 2);
        box.open("go-gpu2");
        until(() -> assertThat(box.states("last")).contains("cancelled"));
        assertThat(box.states("last")).containsExactlyInAnyOrder("cancelled", "running");
        box.open("go-gpu1");
        assertThat(run.end().exits(130).err()).contains("2 cancelled").doesNotContain("goes on elsewhere");
    }

    @Test
    void aRetryEndsACancelledTaskThatADeadAgentOfThisMachineHasLeft() {
        Started agent = agentOn("gpu1", "--ids a");
        String job = box.submit("-c", "echo $$ >> task; " + gate("never"));
        int task = pidIn("task");
        kill(agent.pid());
        box.stoker("cancel", job).succeeds();
        expireLeases();
        box.shell(at("gpu1", "stoker retry " + job)).succeeds();
        assertThat(Sandbox.isAlive(task)).isFalse();
        assertThat(box.states(job)).containsExactly("queued");
    }

    @Test
    void aWidenedSweepRunsOnlyItsNewPoints() {
        box.stoker("run", "--ids", "a", "-p", "n=1,2", "-c", "echo {n} | tee -a ran")
                .succeeds();
        assertThat(box.stoker("run", "--resume", "--print", "--ids", "a", "-p", "n=1..3", "-c", "echo {n} | tee -a ran")
                        .succeeds()
                        .lines())
                .containsExactly("3");
        assertThat(box.lines("ran")).containsExactly("1", "2", "3");
        assertThat(box.shell(at("laptop", "stoker logs 2.0")).lines()).containsExactly("1");
    }

    @Test
    void logsComeThroughTheDatabaseWithinTheirCap() {
        agentOn("gpu1", "--ids a");
        String job = box.submit("-c", "printf 'first \\xff\\0\\n'; " + gate("go") + "; seq 2000000; echo acc=0.9");
        Started follow = box.start("logs", "-f", job);
        until(() -> assertThat(Text.encode(follow.out()))
                .containsExactly("first ÿ\0\n".getBytes(StandardCharsets.ISO_8859_1)));
        box.open("go");
        assertThat(follow.end().succeeds().out()).endsWith("2000000\nacc=0.9\n");

        String stored = box.shell(at("laptop", "stoker logs " + job)).out();
        assertThat(stored)
                .contains("\n1\n2\n", "left out; the whole log is gpu1:")
                .endsWith("acc=0.9\n");
        assertThat(Long.parseLong(sql("SELECT sum(length(bytes)) FROM stoker.all_logs")))
                .isBetween(4 * Units.MIB, 4 * Units.MIB + 256 * 1024);
        assertThat(box.stoker("results", job, "--metric", "acc=acc=(.*)", "--csv")
                        .out())
                .contains(",0.9,");
        box.stoker("clean", job).succeeds();
        assertThat(sql("SELECT count(*) FROM stoker.all_logs")).isEqualTo("0");
        assertThat(box.shell(at("gpu1", "stoker clean; ls $STOKER_HOME/lab-*/logs"))
                        .succeeds()
                        .out())
                .isEmpty();
    }

    @Test
    void aMachineTakesOnlyWhatItCanRunAndSaysWhy() {
        assertThat(box.stoker("submit", "--on", "gpu2", "-c", "echo $HOSTNAME > pinned")
                        .succeeds()
                        .err())
                .contains("no agent of yours is running");
        box.write("project/.keep", "");
        agentOn("gpu1", "mount -t tmpfs none project; exec", "--ids a");
        agentOn("cpu1", "");
        box.write("project/sub/.keep", "");
        box.shell("cd project/sub; stoker submit --on gpu1 -c true").succeeds();
        assertThat(box.stoker("submit", "-g", "2", "-c", "true").err())
                .contains("no agent fits", "gpu1: -g 2 needs 2 devices", "cpu1: it has no working GPU driver");
        until(() -> assertThat(box.stoker("why", "2").out())
                .contains("gpu1: it lacks the job's directory " + box.work + "/project/sub"));
        assertThat(box.stoker("why", "1").out()).contains("cpu1, gpu1: the job is pinned to gpu2");

        agentOn("gpu2", "--ids a");
        assertThat(box.awaitLines("pinned", 1)).containsExactly("gpu2");
    }

    @Test
    void onlyOneMachineGivesWayToOneTask() {
        agentOn("gpu1", "--ids a");
        agentOn("gpu2", "--ids a");
        box.submit(
                "--preemptible",
                "--chunks",
                "2",
                "-c",
                "trap 'echo gave way >> ran; sleep 2; exit' TERM; echo {chunk} >> started; " + gate("never"));
        box.awaitLines("started", 2);
        box.stoker("wait", box.submit("--priority", "1", "-c", "true")).succeeds();
        box.awaitLines("started", 3);
        assertThat(box.lines("ran")).hasSize(1);
    }

    @Test
    void aFailureOnOneMachineStopsAFailFastJobOnAnother() {
        agentOn("gpu1", "--ids a");
        agentOn("gpu2", "--ids a");
        String job = box.submit(
                "--fail-fast", "--chunks", "4", "-c", "if [ {chunk} = 1 ]; then exit 5; fi; " + gate("never"));
        box.stoker("wait", job).exits(1);
        assertThat(box.states(job)).containsExactly("cancelled", "failed", "cancelled", "cancelled");
    }

    @Test
    void aStreamOutlivesARetryAndEndsWithItsRun() {
        Started run = box.start("run", "--ids", "a");
        run.send("echo first >> ran; [ $STOKER_ATTEMPT = 2 ]\n");
        until(() -> assertThat(run.err()).contains("1.0 failed"));
        box.stoker("retry", "1.0", "--wait").succeeds();
        run.send("echo second >> ran\n");
        until(() -> assertThat(run.err()).contains("1.1 succeeded"));
        kill(run.pid());
        box.stoker("wait", "1").succeeds();
        assertThat(box.lines("ran")).containsExactly("first", "first", "second");
    }

    @Test
    void theLastTaskOfADrainingAgentEndsItsJob() {
        Started agent = agentOn("gpu1", "--ids a");
        box.submit("-j", "1", "-c", "echo > started; " + gate("go"));
        box.awaitLines("started", 1);
        box.shell(at("gpu1", "stoker agent drain")).succeeds();
        box.open("go");
        agent.end().succeeds();
        assertThat(sql("SELECT finished_at > 0 FROM stoker.all_jobs")).isEqualTo("t");
    }

    @Test
    void aFollowerIsEndedThoughItsAgentDiedRightAfterItsLastResult() {
        box.shell("stoker run -g 0 -- true && stoker run -g 0 --after-each 1 -- true")
                .succeeds();
        sql("UPDATE stoker.all_jobs SET finished_at = 0 WHERE id = 2");
        assertThat(box.stoker("status", "2", "--json").json().has("ended_at")).isTrue();
    }

    @Test
    void eachMachineDecidesWhichPartsOfFastItCanUse() {
        new StandInGpus(box, StandInGpus.Driver.NVML, 1);
        PythonProject python = new PythonProject(box);
        box.write("quick.py", "import heavy\n");
        Started agent = agentOn("alpha", "");

        Result submitted = box.shell("stoker submit --fast -j 1 --chunks 6 -- python quick.py {chunk}")
                .succeeds();
        box.stoker("wait", "1").succeeds();

        assertThat(submitted.err()).contains("--fast: using --warm; each machine uses --mps and --vram auto if it can");
        assertThat(agent.err())
                .containsOnlyOnce("job 1 runs without MPS, because nvidia-cuda-mps-control is not installed");
        assertThat(python.imports("heavy")).isLessThan(6);
    }

    @Test
    void aPythonMapRunsOnAnotherMachineOfTheLab() {
        agentOn("alpha", "--ids a,b");

        Result run = box.shell(PythonPackage.mapOnGpus(box, "on='alpha'", "STOKER_QUEUE"));

        assertThat(run.succeeds().lines()).containsExactly(PythonPackage.EXPECTED);
    }
}
