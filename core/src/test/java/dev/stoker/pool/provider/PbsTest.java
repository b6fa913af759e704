package dev.stoker.pool.provider;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.pool.Provider.Allocation;
import dev.stoker.pool.Provider.Start;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The words and layouts are those of OpenPBS's source. */
class PbsTest extends BatchFixture {
    private static final String JOBS = """
            Job Id: 9.head
                Job_Name = stoker-0123456789-0
                job_state = R
                Resource_List.walltime = 100:30:00
                Variable_List = PBS_O_HOME=/home/a,PBS_O_LANG=C,
            \tjob_state = F
                comment = Job run at Mon Jan 05 at 10:00 on (gpu1:ncpus=1:ngpus=1)

            Job Id: 10.head
                Job_Name = stoker-0123456789-1
                job_state = Q
                comment = Not Running: Insufficient amount of resource: ngpus (R: 1 A: 0 T
            \t: 4)

            Job Id: 11[].head
                Job_Name = other
                job_state = B

            Job Id: 12.head
                Job_Name = over
                job_state = F
            """;

    @Test
    void theJobIsACommandWithTheUsersOptionsBeforeIt() {
        answer("qsub", 0, "9.head\n", "");
        assertThat(open(new Pbs(), "-l select=1:ngpus=1 -m a").start(TAG, 0)).isEqualTo(new Start.Accepted());
        assertThat(calls())
                .containsExactly("qsub^-N^" + TAG + "^-j^oe^-o^/dev/null^-l^select=1:ngpus=1^-m^a^--^/bin/bash^"
                        + folder + "/0.sh");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "would exceed queue gpu's per-user limit of jobs in 'Q' state | Later",
                "Maximum number of jobs already in queue | Later",
                "cannot connect to server head (errno=15010) | Later",
                "Batch protocol error | Unknown",
                "Error (15031) submitting job | Unknown",
                "Unknown queue | Refused",
                "Job violates queue and/or server resource limits | Refused"
            })
    void aSubmitLimitIsWaitedOutAndAMistakeIsNot(String words, String verdict) {
        answer("qsub", 38, "", "qsub: " + words);
        assertThat(open(new Pbs(), "").start(TAG, 0).getClass().getSimpleName()).isEqualTo(verdict);
        assertThat(Files.exists(folder.resolve("0.env"))).isEqualTo(verdict.equals("Unknown"));
    }

    @Test
    void aJobThatEndsBetweenTheTwoQueriesHidesNoOther() {
        answer("qselect", 0, "8.head\n9.head\n", "");
        answer(
                "qstat",
                153,
                JOBS,
                "qstat: Unknown Job Id 8.head\nqstat: 7.head Job has finished, use -x or -H to obtain historical job information\n");
        assertThat(open(new Pbs(), "-q gpu@head").list())
                .containsExactly(
                        new Allocation(TAG, "9.head", false, "running", ""),
                        new Allocation(
                                "stoker-0123456789-1",
                                "10.head",
                                true,
                                "pending",
                                "Not Running: Insufficient amount of resource: ngpus (R: 1 A: 0 T: 4)"),
                        new Allocation("other", "11[].head", false, "running", ""));
        assertThat(calls())
                .containsExactly(
                        "qselect^-u^" + BatchCommands.user() + "^-q^@head", "qstat^-f^8.head@head^9.head@head");
    }

    @Test
    void aFailedQueryIsUnknownAndNoJobsAreNone() {
        BatchProvider pbs = open(new Pbs(), "");
        answer("qselect", 0, "", "");
        assertThat(pbs.list()).isEmpty();
        answer("qselect", 0, "", "qselect: Error (15104) selecting jobs\n");
        assertThatThrownBy(pbs::list).isInstanceOf(StorageException.class);
        answer("qselect", 0, "9.head\n", "");
        answer("qstat", 255, "", "qstat: Unknown Job Id 8.head\nqstat: cannot connect to server head (errno=15010)\n");
        assertThatThrownBy(pbs::list).isInstanceOf(StorageException.class);
        assertThat(pbs.stop(TAG, false)).isFalse();
    }

    @Test
    void aJobAndItsSuccessorCountOnceAndAreBothDeleted() {
        answer("qselect", 0, "9.head\n10.head\n", "");
        answer("qstat", 0, JOBS.replace("6789-1", "6789-0"), "");
        answer("qdel", 0, "", "");
        BatchProvider pbs = open(new Pbs(), "");
        assertThat(pbs.list()).extracting(Allocation::id).containsExactly("9.head", "11[].head");
        assertThat(pbs.stop(TAG, true)).isTrue();
        assertThat(pbs.stop(TAG, false)).isTrue();
        assertThat(calls())
                .filteredOn(call -> call.startsWith("qdel"))
                .containsExactly("qdel^10.head", "qdel^9.head", "qdel^10.head");
    }

    @Test
    void theServersLimitCountsFromTheScriptsStartAndTheOptionsStandInForIt() {
        environment.put("PBS_JOBID", "9.head");
        answer("qstat", 0, JOBS, "");
        assertThat(open(new Pbs(), "-l walltime=10:00").timeLeft()).hasValue(6030 * Units.MINUTE);
        answer("qstat", 255, "", "qstat: cannot connect to server head (errno=15010)");
        assertThat(open(new Pbs(), "-l walltime=10:00").timeLeft()).hasValue(10 * Units.MINUTE);
        assertThatThrownBy(open(new Pbs(), "")::timeLeft).isInstanceOf(StorageException.class);
        environment.put(BatchScript.BEGAN, "1000");
        assertThat(open(new Pbs(), "-l walltime=10:00").timeLeft()).hasValue(0);
    }
}
