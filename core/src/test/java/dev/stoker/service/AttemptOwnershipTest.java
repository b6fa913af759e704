package dev.stoker.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Ending;
import dev.stoker.model.Job;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Outcome;
import dev.stoker.model.TaskState;
import dev.stoker.model.Usage;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.Source;
import java.util.List;
import org.junit.jupiter.api.Test;

class AttemptOwnershipTest extends WorkspaceFixture {
    @Test
    void aStaleAttemptCannotWriteAResult() {
        try (Workspace workspace = workspace()) {
            store(workspace);
            Source source = workspace.source(job -> true);
            Job job = source.jobs().getFirst();
            Attempt stale = attempt(source, job, 11, 1);
            Attempt owner = attempt(source, job, 22, 2);
            assertThat(source.claim(stale)).isTrue();
            assertThat(source.claim(attempt(source, job, 33, 1))).isFalse();
            assertThat(source.finish(job, attempt(source, job, 33, 1), ending(new Outcome.Exited(0))))
                    .isNull();
            assertThat(source.finish(job, stale, ending(new Outcome.Lost("its keeper was killed"))))
                    .isNotNull();
            assertThat(source.claim(owner)).isTrue();

            assertThat(source.finish(job, stale, ending(new Outcome.Exited(0)))).isNull();
            assertThat(source.finish(job, owner, ending(new Outcome.Exited(3)))).isNotNull();
            assertThat(source.finish(job, owner, ending(new Outcome.Exited(0)))).isNull();
            assertThat(workspace.queue().tasks().get(job, 0).state()).isEqualTo(TaskState.FAILED);
        }
    }

    private static Attempt attempt(Source source, Job job, long id, int number) {
        Attempt.Location location = new Attempt.Location(
                "host", new Booking(List.of(), 0, 0, List.of(), 0), List.of(), 0, new KeeperId("boot", 1, 1, id), "");
        return new Attempt(id, job.task(0), number, 1, location, source.log(job.task(0), number), null, null);
    }

    private static Ending ending(Outcome outcome) {
        return new Ending(outcome, 2, Usage.UNKNOWN);
    }
}
