package dev.stoker.e2e.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.e2e.support.GridEngineCell;
import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.Started;
import dev.stoker.os.Processes;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Pools on a real Grid Engine. */
class GridEngineIT extends ProviderContract.WithLogs {
    private GridEngineCell cell;

    @BeforeEach
    void open() {
        cell = cell == null ? new GridEngineCell(network) : cell;
        cell.admit(box);
    }

    /** A job that ignores the warning would stay for a minute, so its processes are killed. */
    @AfterEach
    void empty() {
        if (cell != null) {
            Sandbox.until(() -> {
                box.processes().forEach(pid -> Processes.signal(pid, Processes.KILL));
                network.shell(box, "qdel -u root");
                assertThat(liveAllocations()).isEmpty();
            });
        }
    }

    @Override
    String preparePool() {
        return "sge --qsub '-l gpu=2'";
    }

    @Override
    int mostGpus() {
        return 2;
    }

    @Override
    List<String> liveAllocations() {
        return network.shell(box, "set -o pipefail; qstat | awk 'NR > 2 { print $1 }'")
                .succeeds()
                .lines();
    }

    @Override
    void addStranger() {
        network.shell(box, "qsub -h -b y sleep 600").succeeds();
    }

    @Test
    void manyTasksUseOnlyTheGrantedGpusThroughASubmitLimitAndAnOutage() {
        addStranger();
        box.write(
                "bin/qstat",
                "#!/bin/bash\n[[ ! -e down ]] || export SGE_QMASTER_PORT=6450\nexec " + GridEngineCell.PROGRAMS
                        + "/qstat \"$@\"\n");
        box.write(
                "commands.txt",
                ("echo {task} $CUDA_VISIBLE_DEVICES=$SGE_GPU $SECRET >>ran; " + Sandbox.gate("go") + "\n").repeat(20));
        Started run = network.start(
                box,
                "chmod +x bin/qstat; PATH=$PWD/bin:$PATH SECRET=sesame CUDA_VISIBLE_DEVICES=3"
                        + " exec stoker run --shared ./job --pool sge --qsub '-l gpu=1' commands.txt");

        awaitMessage(run, "waiting to submit more", "only 3 jobs are allowed per user");
        assertThat(awaitPlaces(2)).containsExactlyInAnyOrder("0=0 sesame", "1=1 sesame");
        assertThat(network.shell(box, "qstat -j 'stoker-*'").succeeds().out()).doesNotContain("sesame");
        box.open("down");
        awaitMessage(run, "cannot be listed", "unable to send message to qmaster");
        box.shell("rm down").succeeds();
        box.open("go");

        assertThat(run.end().succeeds().err()).contains("20 succeeded");
        assertThat(box.lines("ran")).map(line -> line.split(" ")[0]).hasSize(20).doesNotHaveDuplicates();
        assertThat(box.shell("ls job/pool/*.accepted").lines()).hasSize(2);
        Sandbox.until(() -> assertThat(liveAllocations()).hasSize(1));
        assertThat(box.work.resolve("job/pool")).isDirectoryNotContaining("glob:**.env");
    }

    @Test
    void atItsQueuesTimeLimitAnAllocationWarnsItsTaskAndRequeuesItselfWithoutThePool() {
        network.shell(box, "qconf -mattr queue h_rt 0:0:36 all.q").succeeds();
        try {
            Started run = start("run --shared ./job --pool sge --qsub '-l gpu=1' -c 'echo $JOB_ID $RESTARTED >>ran;"
                    + " [ -e saved ] && exit; trap \": >saved; exit 1\" TERM; sleep 600 & wait'");
            String job = box.awaitLines("ran", 1).getFirst().split(" ")[0];
            run.signal(Processes.KILL);

            assertThat(box.awaitLines("ran", 2)).containsExactly(job + " 0", job + " 1");
            Sandbox.until(() -> assertThat(liveAllocations()).isEmpty());
            assertThat(box.states("./job")).containsExactly("succeeded");
        } finally {
            network.shell(box, "qconf -mattr queue h_rt INFINITY all.q").succeeds();
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "--qsub '-l nope=1' | 2 | unknown resource \"nope\"",
                "--max-agents 1 | 3 | it has no GPU; add your site's form of '-l gpu=1' to --qsub",
                "--qsub '-l gpu=1 -o /no/folder/log' | 3 | could not start the job: error: can't open output file"
            })
    void whatCannotWorkIsReportedOnceAndNothingStaysAllocated(String flags, int code, String cause) {
        Result run = stoker("run --shared ./job --pool sge " + flags + " --chunks 3 -- touch ran {chunk}");

        assertThat(run.exits(code).err()).containsOnlyOnce(cause);
        assertThat(box.work.resolve("ran")).doesNotExist();
        Sandbox.until(() -> assertThat(liveAllocations()).isEmpty());
    }

    @Test
    void aRequestThatNoQueueCanMeetGetsAWarningAndAWrongOneDoesNotTakeOver() {
        Started run = start("run --shared ./job --pool sge --qsub '-l gpu=9' -- true");
        awaitMessage(run, "qsub says", "no suitable queues", "1 pending");

        assertThat(stoker("submit --shared ./job --pool sge --qsub '-q nope' -- true")
                        .exits(2)
                        .err())
                .contains("unknown queue");
        run.signal(Processes.INT);
        run.end().exits(130);
        assertThat(liveAllocations()).isEmpty();
    }
}
