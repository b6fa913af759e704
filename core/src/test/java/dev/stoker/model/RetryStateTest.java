package dev.stoker.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RetryStateTest {
    private static final long NOW = 1_000_000;
    private static final Retries THREE = new Retries(3, 1000, Set.of(0, 120));
    private static final Outcome CROWDED_OUT = new Outcome.Displaced(1, Outcome.Displaced.Cause.OUT_OF_SHARED_MEMORY);

    @Test
    void aSuccessCodeSucceeds() {
        assertThat(after(1, new Outcome.Exited(120)).state()).isEqualTo(TaskState.SUCCEEDED);
    }

    @Test
    void failuresSpendRetriesWithADoublingDelay() {
        assertThat(Stream.of(1, 2, 3, 4).map(times -> after(times, new Outcome.Exited(1))))
                .containsExactly(
                        new RetryState(TaskState.QUEUED, 1, 0, false, NOW + 1000),
                        new RetryState(TaskState.QUEUED, 2, 0, false, NOW + 2000),
                        new RetryState(TaskState.QUEUED, 3, 0, false, NOW + 4000),
                        new RetryState(TaskState.FAILED, 4, 0, false, 0));
    }

    @Test
    void theDelayStopsGrowing() {
        assertThat(THREE.delayAfter(1000)).isEqualTo(Units.HOUR);
        assertThat(new Retries(99, Units.DAY, Set.of(0)).delayAfter(50)).isEqualTo(Units.DAY);
    }

    @Test
    void whatIsNotTheTasksFaultSpendsNoRetry() {
        List<Outcome> outcomes = List.of(
                new Outcome.Lost("reboot"),
                new Outcome.NotStarted(),
                new Outcome.Stopped(StopReason.PREEMPTED),
                new Outcome.Stopped(StopReason.HANDED_BACK),
                new Outcome.Displaced(1, Outcome.Displaced.Cause.FAULTY_DEVICE),
                CROWDED_OUT);
        assertThat(outcomes)
                .allSatisfy(outcome -> assertThat(after(1, outcome))
                        .extracting(RetryState::state, RetryState::failures, RetryState::notBefore, RetryState::alone)
                        .containsExactly(TaskState.QUEUED, 0, 0L, outcome.equals(CROWDED_OUT)));
    }

    @Test
    void aVictimOfASharedFaultRunsAloneWhateverCameBefore() {
        Ending fault = new Ending(new Outcome.Displaced(1, Outcome.Displaced.Cause.SHARED_FAULT), NOW, Usage.UNKNOWN);
        RetryState unlucky = new RetryState(TaskState.RUNNING, 0, RetryState.MOST_MISHAPS, false, 0);
        RetryState alone = unlucky.after(fault, Retries.NONE);
        assertThat(alone).isEqualTo(new RetryState(TaskState.QUEUED, 0, RetryState.MOST_MISHAPS + 1, true, 0));
        assertThat(alone.after(fault, Retries.NONE).state()).isEqualTo(TaskState.FAILED);
    }

    @Test
    void timeoutsAndCancellationsAreFinal() {
        assertThat(Stream.of(StopReason.TIMED_OUT, StopReason.STALLED, StopReason.CANCELLED)
                        .map(reason -> after(1, new Outcome.Stopped(reason)).state()))
                .containsExactly(TaskState.TIMED_OUT, TaskState.TIMED_OUT, TaskState.CANCELLED);
    }

    @Test
    void mishapsAreBounded() {
        Outcome lost = new Outcome.Lost("reboot");
        assertThat(after(RetryState.MOST_MISHAPS, lost).state()).isEqualTo(TaskState.QUEUED);
        assertThat(after(RetryState.MOST_MISHAPS + 1, lost).state()).isEqualTo(TaskState.LOST);
        assertThat(after(RetryState.MOST_MISHAPS + 1, CROWDED_OUT).failures()).isEqualTo(1);
    }

    private static RetryState after(int times, Outcome outcome) {
        RetryState retryState = RetryState.FRESH;
        for (int i = 0; i < times; i++) {
            retryState = retryState.after(new Ending(outcome, NOW, Usage.UNKNOWN), THREE);
        }
        return retryState;
    }
}
