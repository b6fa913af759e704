package dev.stoker.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.model.Attempt;
import dev.stoker.model.Booking;
import dev.stoker.model.Incidents;
import dev.stoker.model.KeeperId;
import dev.stoker.model.TaskId;
import dev.stoker.os.Disk;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class StoredAttemptsTest extends WorkspaceFixture {
    @Test
    void aNewQueueGivesNoAttemptTheLogOfAnOldOne() throws IOException {
        Path old;
        try (Workspace workspace = workspace()) {
            old = Files.writeString(Path.of(claim(workspace, 1).log()), "acc=0.99");
        }
        Disk.discard(root.resolve("home/queue.db"));

        try (Workspace workspace = workspace()) {
            assertThat(Path.of(claim(workspace, 2).log())).doesNotExist().hasParentRaw(old.getParent());
        }
        assertThat(old).hasContent("acc=0.99");
    }

    @Test
    void anIncidentIsFoundWhileItsAttemptRunsAlsoInAQueueThatLackedTheIndex() {
        Attempt noted;
        try (Workspace workspace = workspace()) {
            workspace.queue().database().update("DROP INDEX noteworthy_attempts");
            noted = claim(workspace, 1).withCode("bbbb").with(Incidents.NONE.withOtherGpus(List.of("3")));
            workspace.source(job -> true).annotate(noted);
            claim(workspace, 2);
        }

        try (Workspace workspace = workspace()) {
            assertThat(workspace.queue().tasks().noteworthy(1, 10)).containsExactly(noted);
            assertThat(workspace.queue().tasks().noteworthy(2, 10)).isEmpty();
            assertThat(workspace
                            .queue()
                            .database()
                            .number("SELECT count(*) FROM sqlite_master WHERE name = 'noteworthy_attempts'"))
                    .isOne();
        }
    }

    private static Attempt claim(Workspace workspace, long id) {
        TaskId task = new TaskId(store(workspace), 0);
        Source source = workspace.source(job -> true);
        Attempt.Location location = new Attempt.Location(
                "host", new Booking(List.of(), 0, 0, List.of(), 0), List.of(), 0, new KeeperId("boot", 1, 1, id), "");
        Attempt attempt = new Attempt(id, task, 1, 1, location, source.log(task, 1), null, null);
        assertThat(source.claim(attempt)).isTrue();
        return attempt;
    }
}
