package dev.stoker.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.Cluster;
import dev.stoker.e2e.support.Postgres;
import dev.stoker.e2e.support.PythonPackage;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.model.Shell;
import dev.stoker.os.Processes;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Pools on a real Slurm. */
class SlurmIT extends ProviderContract.WithLogs {
    private static final String POOL = "--pool slurm --sbatch --gres=gpu:1 ";
    private static final String GATED_CHUNKS = " -c 'echo {chunk} >> ran; " + Sandbox.gate("go") + "'";

    /** Both nodes are this machine, so each needs a board of its own. */
    private static final String TWO_NODES =
            "--pool slurm --sbatch '-p both -N 2' --setup 'STOKER_BOARD+=-$SLURMD_NODENAME' ";

    /** It needs a second to save its state after TERM. */
    private static final String SAVING = " -c 'trap \"sleep 1; echo {task} >>saved; exit 1\" TERM;"
            + " echo $SLURMD_NODENAME {gpu} $WRAPPED >>ran; while :; do sleep 600 & wait; done'";

    private Cluster cluster;

    @BeforeEach
    void open() {
        cluster = cluster == null ? new Cluster() : cluster;

        cluster.admit(box);
    }

    @AfterEach
    void close() {
        if (cluster != null) {
            Cluster.empty(box);
        }
    }

    @AfterAll
    void stopCluster() {
        if (cluster != null) {
            cluster.close();
        }
    }

    /** The cluster listens on this machine's own loopback. */
    @Override
    public Started start(String words) {
        return box.startShell("exec stoker " + words);
    }

    @Override
    public void openQueue() {
        box.environment.put("STOKER_QUEUE", newQueue());
    }

    @Override
    String preparePool() {
        return "slurm --sbatch --gres=gpu:1";
    }

    @Override
    List<String> liveAllocations() {
        return box.shell("squeue -h -o %i").succeeds().lines();
    }

    @Override
    void addStranger() {
        box.shell("sbatch -o /dev/null --wrap 'sleep 600'").succeeds();
    }

    @Test
    void manyTasksGoThroughTheFewAllocationsThatTheSubmitLimitAllows() {
        box.write(
                "commands.txt",
                ("echo {task} $CUDA_VISIBLE_DEVICES ranks$SLURM_PROCID$SLURM_NTASKS$SLURM_LOCALID >> ran; "
                                + Sandbox.gate("go") + "\n")
                        .repeat(60));
        Started run = run("--pool slurm --max-agents 6 --sbatch '--gres=gpu:1 -n 2' commands.txt");
        Sandbox.until(() -> assertThat(run.err()).contains("waiting to submit more", "AssocMaxSubmitJobLimit"));

        assertThat(box.awaitLines("ran", 4))
                .map(line -> line.substring(2))
                .containsExactlyInAnyOrder("0 ranks", "1 ranks", "2 ranks", "3 ranks");
        box.open("go");

        assertThat(run.end().succeeds().err()).containsPattern("job \\.stoker/commands-\\p{XDigit}{8}: 60 succeeded");
        assertThat(box.lines("ran")).map(line -> line.split(" ")[0]).hasSize(60).doesNotHaveDuplicates();
        assertThat(box.shell("STOKER_HOME=$PWD/other-login-node stoker status").out())
                .containsPattern("\\.stoker/commands-\\w+ +succeeded +60/60");
        awaitQueue();
    }

    @Test
    void anAgentPacksAllItsGpusAndNoMoreAreAskedForThanTheWorkCanUse() {
        box.write("template.sh", "#!/bin/bash\r\n#SBATCH --gres=gpu:2\r\nexport INDEX={job_index}\r\n{cmd}\r\n");
        Started run = run(
                "--pool slurm --template template.sh --setup 'export MODULE=cuda' -g 0.5 --chunks 4 -c 'echo {chunk} {gpu} $INDEX $MODULE >> ran; "
                        + Sandbox.gate("go") + "'");

        assertThat(box.awaitLines("ran", 4))
                .map(line -> line.substring(2))
                .containsExactlyInAnyOrder("0 0 cuda", "0 0 cuda", "1 0 cuda", "1 0 cuda");
        assertThat(queue()).containsExactly("RUNNING");
        box.open("go");
        run.end().succeeds();
    }

    @Test
    void theSameCommandReattachesAndPendingAllocationsGoWhenTheWorkRunsOut() {
        String flags =
                "--shared job --pool slurm --max-agents 2 --sbatch --gres=gpu:4 -j 1 --chunks 2 -c 'echo {chunk} >> ran; "
                        + Sandbox.gate("go-{chunk}") + "'";
        assertThat(box.shell("stoker submit " + flags).succeeds().out()).isEqualTo(box.work + "/job\n");
        box.awaitLines("ran", 1);
        Started again = run(flags);
        Sandbox.until(() -> assertThat(again.err()).contains("1 pending (Resources), 1 running"));
        assertThat(box.stoker("status", "./job").out()).containsPattern("Slurm job \\d+ is pending: Resources");

        box.open("go-0");
        awaitQueue("RUNNING");
        box.open("go-1");

        again.end().succeeds();
        assertThat(box.shell("ls job/pool/*.accepted").lines()).hasSize(2);
    }

    @Test
    void ctrlCAndCancelEndThisJobsAllocationsAndNoOthers() {
        box.shell("sbatch -o /dev/null --wrap 'sleep 600'").succeeds();
        // It saves its state on TERM and exits with 0, which is no success.
        String flags = POOL
                + "--shared job --max-user-jobs 3 --chunks 9 -c 'trap \"exit 0\" TERM; echo {chunk} >> ran; sleep 600 & wait'";
        Started run = run(flags);
        box.awaitLines("ran", 2);
        assertThat(queue()).hasSize(3);

        run.signal(Processes.INT);
        run.end().exits(130);
        awaitQueue("RUNNING");
        assertThat(box.states("./job")).containsOnly("queued");

        Started again = run(flags);
        box.awaitLines("ran", 4);
        box.stoker("cancel", "./job").succeeds();
        again.end().exits(1);
        awaitQueue("RUNNING");
    }

    /** proctrack/cgroup, Slurm's default, signals only the batch shell, as --batch does. This cluster signals all processes. */
    @ParameterizedTest
    @CsvSource({"--batch --signal=TERM", "''"})
    void everyNodeRunsAnAgentWhoseTasksGetTheirGraceWhenSlurmEndsTheAllocation(String cancelOptions) {
        // Like conda run, it takes a plain command, and TERM ends it without reaching that command.
        box.write("wrapper", "WRAPPED=yes \"$@\"\nexit\n");
        box.write(
                "template.sh",
                "#!/bin/sh\n#SBATCH --gpus-per-task=1 -n 4 --ntasks-per-node=2\n"
                        + "trap 'echo $SLURMD_NODENAME >>told; exit' TERM\nbash wrapper {cmd}\nwhile sleep 0.1; do :; done\n");
        Started run = run("--shared job " + TWO_NODES + "--template template.sh --max-agents 1 --chunks 9" + SAVING);
        assertThat(box.awaitLines("ran", 4))
                .containsExactlyInAnyOrder("node1 0 yes", "node1 1 yes", "node2 0 yes", "node2 1 yes");
        assertThat(box.lines("job/pool/0.up")).containsExactly("4");
        run.signal(Processes.KILL);

        box.shell("scancel --me " + cancelOptions).succeeds();

        awaitQueue();
        assertThat(Set.copyOf(box.lines("saved"))).hasSize(4);
        assertThat(box.lines("told")).contains("node1", "node2");
        assertThat(box.lines("ran")).hasSize(4);
        assertThat(box.states("./job")).containsOnly("queued");
    }

    @Test
    void aTemplateMayStartTheAgentsWithSrunAndAnIdleOneStaysWhileTheOtherWorks() {
        box.write("template.sh", "#!/bin/bash\n#SBATCH --gres=gpu:1\necho >>prepared\nsrun {cmd}\n");
        Started run = run("--shared job " + TWO_NODES + "--template template.sh --linger 0 --chunks 2"
                + " -c 'echo $SLURMD_NODENAME $SLURM_JOB_ID >>ran-{task}; " + Sandbox.gate("go-{task}") + "; false'");
        String first = box.awaitLines("ran-0", 1).getFirst();
        assertThat(box.awaitLines("ran-1", 1)).doesNotContain(first);

        box.open("go-0");
        box.awaitStates("./job", "failed", "running");

        // The retry comes after the idle agent's linger. Had that agent left, the task would wait for the other.
        box.shell("rm go-0; sleep 2; stoker retry ./job").succeeds();

        assertThat(box.awaitLines("ran-0", 2)).containsExactly(first, first);
        assertThat(box.lines("prepared")).hasSize(1);
        run.signal(Processes.INT);
        run.end().exits(130);
        awaitQueue();
    }

    @Test
    void allocationsOnAnotherClusterAreCountedListedAndCancelledThere() {
        String elsewhere = cluster.otherCluster() + " exec stoker ";
        Started run = box.startShell("SBATCH_CLUSTERS=test " + elsewhere + "run --shared job " + POOL
                + "--max-agents 1 --chunks 3" + GATED_CHUNKS);
        box.awaitLines("ran", 1);
        Sandbox.until(() -> assertThat(run.err()).contains("allocations: 1 running"));
        assertThat(box.shell(elsewhere + "status ./job").out()).containsPattern("Slurm job \\d+ is running");
        assertThat(queue()).containsExactly("RUNNING");

        run.signal(Processes.INT);

        run.end().exits(130);
        awaitQueue();
    }

    @Test
    void anAllocationPrunesItsTasks() {
        Started run = run(
                POOL + "-j 1 -p loss=1,nan --minimize loss --prune -c 'echo loss={loss}; [ {loss} = 1 ] || sleep 600'");

        assertThat(run.end().succeeds().err()).contains("1 succeeded, 1 pruned", "Best: loss 1");
    }

    @Test
    void theTasksOfAKilledAgentGetANewAllocation() {
        Started run =
                run(POOL + "--shared job --lease 3s --linger 0 -c 'echo >> ran; [ $STOKER_ATTEMPT = 2 ] || sleep 600'");
        box.awaitLines("ran", 1);

        Processes.signal(agent(), Processes.KILL);

        run.end().succeeds();
        assertThat(box.lines("ran")).hasSize(2);
    }

    /** The keeper is stopped so that it finds Slurm's CONT and TERM waiting together, as it can on a busy node. */
    @Test
    void aTaskThatSavesAndExitsBeforeKeeperAndAgentHandleTheirSignalsRunsAgain() {
        Started run = run(POOL + "--shared job --linger 0 -c 'trap \"exit 0\" TERM; echo $PPID $$ >> ran;"
                + " until [ $STOKER_ATTEMPT = 2 ]; do sleep 0.1; done'");
        String[] pids = box.awaitLines("ran", 1).getFirst().split(" ", -1);
        int keeper = Integer.parseInt(pids[0]);
        int task = Integer.parseInt(pids[1]);
        int agent = agent();

        Processes.signal(keeper, Processes.STOP);
        Processes.signal(task, Processes.TERM);
        Sandbox.until(() -> assertThat(Sandbox.isAlive(task)).isFalse());
        Processes.signal(keeper, Processes.TERM);
        Processes.signal(agent, Processes.TERM);
        Processes.signal(keeper, Processes.CONT);

        run.end().succeeds();
        assertThat(box.lines("ran")).hasSize(2);
    }

    @Test
    void ctrlCOnALaterCommandIsNotUndoneByTheWatcherOfAnEarlierOne() {
        String flags = POOL + "--shared job --chunks 1" + GATED_CHUNKS;
        box.shell("stoker submit " + flags).succeeds();
        box.awaitLines("ran", 1);
        Started again = run(flags);
        Sandbox.until(() -> assertThat(again.err()).contains("allocations: 1 running"));

        again.signal(Processes.INT);

        again.end().exits(130);
        Sandbox.until(() -> assertThat(box.processes()).isEmpty());
        assertThat(queue()).isSubsetOf("COMPLETING");
        assertThat(box.shell("stoker submit --sbatch '-p nope' " + flags)
                        .exits(2)
                        .err())
                .contains("Invalid partition");
    }

    @Test
    void aRefusedCommandLeavesTheEarlierOneInChargeAlthoughNoAllocationIsDue() {
        String flags = POOL + "--shared job --chunks 1" + GATED_CHUNKS;
        Started earlier = run(flags);
        box.awaitLines("ran", 1);

        for (String verb : List.of("submit", "run")) {
            assertThat(box.shell("stoker " + verb + " --sbatch '-p nope' " + flags)
                            .exits(2)
                            .err())
                    .contains("Invalid partition");
        }

        assertThat(box.shell("ls job/pool | grep ^lead").lines()).containsExactly("lead-1");
        box.shell("stoker submit " + flags).succeeds();
        Sandbox.until(() -> assertThat(earlier.err()).contains("a later command has taken over"));
        assertThat(queue()).containsExactly("RUNNING");
    }

    @Test
    void anIdleAgentLeavesAfterItsLinger() {
        Started run = run(POOL + "--linger 1s --chunks 2 -c 'echo {chunk} >> ran; " + Sandbox.gate("go-{chunk}") + "'");
        box.awaitLines("ran", 2);

        box.open("go-0");

        awaitQueue("RUNNING");
        box.open("go-1");
        run.end().succeeds();
    }

    @ParameterizedTest
    @CsvSource(
            quoteCharacter = '`',
            value = {
                "--sbatch '-p nope', 2, Invalid partition name specified",
                "--sbatch --time=abc, 2, Invalid --time specification",
                "--sbatch '--gres=gpu:1 -t 10' --timeout 1h, 2, --timeout 1h fits no allocation",
                "--sbatch --gres=gpu:1 -g 2, 2, -g 2 fits no allocation",
                "--max-agents 1, 3, it has no GPU",
                "-g 0 --setup 'echo no such module; false', 3, | no such module"
            })
    void whatCannotWorkIsReportedOnceAndNothingStaysAllocated(String flags, int code, String cause) {
        Result result = run("--shared job --pool slurm " + flags + " -- touch ran")
                .end()
                .exits(code);

        assertThat(result.err()).containsOnlyOnce(cause);
        assertThat(box.shell("ls job/pool/*.accepted").lines()).hasSizeLessThanOrEqualTo(3);
        assertThat(box.work.resolve("ran")).doesNotExist();
        awaitQueue();
    }

    @Test
    void aFrozenControllerNeitherDoublesAnAllocationNorEndsTheJob() {
        // The controller freezes just as sbatch calls it, and still makes the job once it thaws.
        box.write("bin/sbatch", "#!/bin/bash\nkill -STOP $CONTROLLER\nexec /usr/bin/sbatch \"$@\"\n");
        box.shell("chmod +x bin/sbatch").succeeds();
        box.shell("{ cat $SLURM_CONF; echo MessageTimeout=3; } >impatient.conf").succeeds();
        Started run = box.startShell("SLURM_CONF=$PWD/impatient.conf PATH=$PWD/bin:$PATH exec stoker run --shared job "
                + POOL + "--max-agents 1 --chunks 2" + GATED_CHUNKS);
        Sandbox.until(() -> assertThat(run.err()).contains("whether an allocation was made", "cannot be listed"));

        box.shell("rm bin/sbatch; kill -CONT $CONTROLLER").succeeds();

        box.awaitLines("ran", 1);
        Sandbox.until(() -> assertThat(run.err()).contains("allocations: 1 running"));
        assertThat(queue()).containsExactly("RUNNING");
        box.open("go");
        run.end().succeeds();
    }

    /** Four jobs share the wait for the shortest time limit. */
    @Test
    void atTheTimeLimitTasksAreWarnedHandedBackAndBounded() {
        // The two agents of job a are warned a moment apart, so its task can start once more before the requeueing.
        String task = " -c "
                + Shell.quote("[[ -e saved-$JOB && ($JOB != a || $SLURM_RESTART_COUNT) ]] && exit;"
                        + " trap ': > saved-$JOB; exit 1' TERM; echo $SLURM_JOB_ID >> id-$JOB; sleep 600 & wait");
        String lab = "STOKER_QUEUE=" + Shell.quote(newQueue()) + " JOB=d exec stoker ";
        box.shell(lab + "submit -g 0.5" + task).succeeds();
        box.shell(lab + "submit -g 0.5 -- sleep 600").succeeds();
        Started orphaned =
                box.startShell("JOB=a exec stoker run --shared a " + TWO_NODES + "--sbatch '--gres=gpu:1 -t 1'" + task);
        Started expired = box.startShell("JOB=b exec stoker run --shared b " + POOL + "--sbatch '-t 30'" + task);
        Started endless = box.startShell(
                "JOB=c exec stoker run --shared c " + POOL + "--sbatch '-t 1' --max-hand-backs 0" + task);
        // Its nodes have no squeue, and an end time in the environment, as Slurm sets it since 23.02.
        box.shell("mkdir bare; ln -s /usr/bin/{bash,sleep,env} bare").succeeds();
        box.startShell(lab + "pool slurm --sbatch --gres=gpu:1 --max-agents 1 --max-hand-backs 1 --linger 0"
                + " --setup 'export PATH=$PWD/bare SLURM_JOB_END_TIME=$((EPOCHSECONDS + 35))'");
        String requeued = box.awaitLines("id-a", 1).getFirst();
        orphaned.signal(Processes.KILL);
        // Its agent still believes in the old limit, so Slurm itself ends this one.
        String cut = box.awaitLines("id-b", 1).getFirst();
        box.shell("scontrol update JobId=" + cut + " EndTime=now").succeeds();

        assertThat(endless.end().exits(1).err()).contains("1 timed out", "outlasted its allocation");
        box.awaitStates("./a", "succeeded");
        assertThat(box.shell("scontrol show job " + requeued).out()).contains("Restarts=1");
        expired.end().succeeds();
        assertThat(box.shell("scontrol show job " + cut).out()).contains("JobState=TIMEOUT");
        box.shell(lab + "wait 1").succeeds();
        box.shell(lab + "wait 2").exits(1);
        assertThat(box.shell(lab + "status 2 --json")
                        .json()
                        .objects("tasks", each -> each.string("state") + " " + each.integer("attempts")))
                .containsExactly("timed_out 2");
        assertThat(box.shell("scontrol show job " + box.lines("id-d").getFirst())
                        .out())
                .contains("JobState=COMPLETED");
        awaitQueue();
    }

    @Test
    void slurmmyRunsSoManyLinesInEachAllocation() {
        box.write("tasks.txt", "echo $SLURM_JOB_ID {gpu} $CUDA_VISIBLE_DEVICES >> ran\n".repeat(5));

        box.stoker(
                        "slurmmy",
                        "tasks.txt",
                        "--slurm-args=--gres=gpu:2",
                        "--num-machines",
                        "1",
                        "--tasks-per-allocation",
                        "2",
                        "--num-processes",
                        "2")
                .succeeds();

        assertThat(box.lines("ran")).allMatch(line -> line.endsWith(" {gpu} 0,1"));
        assertThat(box.lines("ran").stream()
                        .collect(Collectors.groupingBy(line -> line, Collectors.counting()))
                        .values())
                .containsExactlyInAnyOrder(2L, 2L, 1L);
    }

    @Test
    void aLabsPoolReplacesAnAllocationThatWasCancelledInMidTaskAtNoCostInRetries() {
        openQueue();
        String job = box.submit(
                "--chunks", "2", "-c", "echo $CUDA_VISIBLE_DEVICES >> ran; [ $STOKER_ATTEMPT = 2 ] || sleep 600");
        box.startShell(
                "exec stoker " + TWO_NODES.substring(2) + "--sbatch '--gres=gpu:1 -t 10' --max-agents 1 --linger 0");
        assertThat(box.awaitLines("ran", 2))
                .as("one task on each node's only GPU")
                .containsExactly("0", "0");

        box.shell("scancel --me").succeeds();

        box.stoker("wait", job).succeeds();
        assertThat(box.lines("ran")).hasSize(4);
        awaitQueue();
    }

    private String newQueue() {
        server = server == null ? new Postgres() : server;
        String database = server.newDatabase();
        return server.url(database, database);
    }

    private Started run(String flags) {
        return start("run " + flags);
    }

    private List<String> queue() {
        return box.shell("squeue -h -o %T").succeeds().lines();
    }

    private void awaitQueue(String... states) {
        Sandbox.until(() -> assertThat(queue()).containsExactly(states));
    }

    @Test
    void aPythonMapRunsThroughAnAllocation() {
        assertThat(box.shell(PythonPackage.mapOnGpus(
                                box, "pool='slurm', sbatch='--gres=gpu:2', max_agents=1", "SLURM_JOB_ID"))
                        .succeeds()
                        .lines())
                .containsExactly(PythonPackage.EXPECTED);
        Sandbox.until(() -> assertThat(liveAllocations()).isEmpty());
    }

    private int agent() {
        return box.job("./job")
                .objects("machines", machine -> machine.integer("pid"))
                .getFirst();
    }
}
