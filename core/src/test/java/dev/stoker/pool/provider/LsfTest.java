package dev.stoker.pool.provider;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.StorageException;
import dev.stoker.pool.Provider.Allocation;
import dev.stoker.pool.Provider.Start;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The options and states are those of IBM's documents for LSF 10.1. */
class LsfTest extends BatchFixture {
    @Test
    void bsubTriesOnceAndGetsNoGpuMaskOfTheLoginNode() {
        environment.put("CUDA_VISIBLE_DEVICES", "3");
        standIn("bsub", "[[ $LSB_NTRIES == 1 && ! -v CUDA_VISIBLE_DEVICES ]]");
        assertThat(open(new Lsf(), "-gpu num=1 -R 'span[hosts=1]'").start(TAG, 0))
                .isEqualTo(new Start.Accepted());
        assertThat(calls())
                .containsExactly("bsub^-J^" + TAG + "^-Q^99^-o^/dev/null^-gpu^num=1^-R^span[hosts=1]^/bin/bash "
                        + folder + "/0.sh");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "User <a>: Pending job threshold reached. Job not submitted. | Later",
                "LSF is down. Please wait ... | Later",
                "Failed in an LSF library call: Communication time out | Unknown",
                "nope: No such queue. Job not submitted. | Refused"
            })
    void aSubmitLimitIsWaitedOutAndAMistakeIsNot(String words, String verdict) {
        answer("bsub", 255, "", words);
        assertThat(open(new Lsf(), "").start(TAG, 0).getClass().getSimpleName()).isEqualTo(verdict);
    }

    @Test
    void statesAreReadAndOnlyTheTaggedJobIsKilled() {
        answer(
                "bjobs",
                0,
                "10|PEND|b|Job slot limit reached;\n9|RUN|" + TAG + "|-\n11|UNKWN|c|-\n12|SSUSP|d|-\n13|EXIT|e|-\n",
                "");
        answer("bkill", 0, "", "");
        BatchProvider lsf = open(new Lsf(), "");
        assertThat(lsf.list())
                .containsExactly(
                        new Allocation(TAG, "9", false, "running", ""),
                        new Allocation("b", "10", true, "pending", "Job slot limit reached;"),
                        new Allocation("c", "11", false, Allocation.UNREACHABLE, ""),
                        new Allocation("d", "12", false, "suspended", ""));
        assertThat(lsf.stop(TAG, true)).isTrue();
        assertThat(lsf.stop(TAG, false)).isTrue();
        assertThat(calls()).filteredOn(call -> call.startsWith("bkill")).containsExactly("bkill^9");
        answer("bkill", 255, "", "LSF is down. Please wait ...");
        assertThat(lsf.stop(TAG, false)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 255})
    void havingNoJobsDiffersFromAnOutageWhateverTheExitCode(int code) {
        answer("bjobs", code, "", "No unfinished job found\n");
        assertThat(open(new Lsf(), "").list()).isEmpty();
        answer("bjobs", code, "", "LSF is down. Please wait ...\n");
        assertThatThrownBy(open(new Lsf(), "")::list).isInstanceOf(StorageException.class);
    }

    @ParameterizedTest
    @CsvSource({"1440.0, 86400000", "3.5/hostA, 210000", "-, -1", "'', 300000"})
    void theRunLimitIsInMinutes(String printed, long millis) {
        environment.put("LSB_JOBID", "9");
        answer("bjobs", 0, printed + "\n", "");
        assertThat(open(new Lsf(), "-W 5").timeLeft().orElse(-1)).isEqualTo(millis);
    }
}
